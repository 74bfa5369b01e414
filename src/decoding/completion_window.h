#pragma once

#include <string_view>
#include <vector>

#include "base/token.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// The part of a document that autocomplete looks at.
struct CompletionWindow {
  std::vector<TokenId> context;
  std::vector<TokenId> word;  // the last word, with the space before it; it may be half typed
};

// Whether these bytes go on with the word or character before them.
bool ContinuesWord(std::string_view bytes);

// The window's start depends on the text alone, so the same text always gets the same suggestions. It moves
// in coarse steps, so most keystrokes find its keys and values cached.
CompletionWindow WindowOf(std::string_view text, const Tokenizer& tokenizer, int context_length);

}  // namespace nextword
