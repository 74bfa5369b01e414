// Byte-pair encoding (Sennrich et al., 2016, https://arxiv.org/abs/1508.07909).
#pragma once

#include <compare>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tokenizer/merge_ranks.h"
#include "tokenizer/vocabulary.h"

namespace nextword {

// Starts from a word's single bytes (characters, in SentencePiece) and joins the best-ranked pair of
// neighbours, the leftmost of equals, until none is left. A heap makes that O(n log n).
// One merger serves many words, so that its memory is reused.
class WordMerger {
 public:
  WordMerger(const Vocabulary& vocabulary, const MergeRanks& ranks)
      : vocabulary_(vocabulary), ranks_(ranks) {}

  // Appends the word's tokens. What is no token falls back to its bytes' tokens, and else to `unknown`.
  void Encode(std::string_view word, TokenId unknown, std::vector<TokenId>& tokens);

 private:
  // A piece of the word, stored at the offset of its first byte.
  struct Piece {
    uint32_t previous = 0;
    uint32_t end = 0;  // 0 if no piece starts here.
  };

  // Two neighbours that could join. It goes stale when either joins something else.
  struct Pair {
    uint32_t rank;
    uint32_t begin;
    uint32_t end;
    auto operator<=>(const Pair&) const = default;
  };

  void Split();
  void Offer(uint32_t begin);
  void Join(const Pair& pair);
  void Emit(std::string_view piece, TokenId unknown, std::vector<TokenId>& tokens) const;

  const Vocabulary& vocabulary_;
  const MergeRanks& ranks_;
  std::string_view word_;
  std::vector<Piece> pieces_;
  std::vector<Pair> heap_;
};

}  // namespace nextword
