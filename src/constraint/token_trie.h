#pragma once

#include "tokenizer/tokenizer.h"

namespace nextword {

// A model's vocabulary, arranged for masks. Control tokens and empty tokens are left out.
class TokenTrie {
 public:
  // `vocab_size` is the number of logits. The tokenizer must outlive the trie.
  TokenTrie(const Tokenizer& tokenizer, int vocab_size);

  int mask_words() const { return mask_words_; }

 private:
  int mask_words_ = 0;
};

}  // namespace nextword
