#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "gguf/metadata.h"
#include "tokenizer/vocabulary.h"

namespace nextword {

// Says which of two possible merges comes first. A file gives either a list of merges or, as
// SentencePiece does, a score for each token. Both are filed under the token that the merge makes,
// so the vocabulary's index is the only hash table.
class MergeRanks {
 public:
  static constexpr uint32_t kNever = std::numeric_limits<uint32_t>::max();

  absl::Status Read(const Metadata& metadata, const Vocabulary& vocabulary);

  // The rank of making `token` from its first `left_size` bytes and the rest. Lower ranks merge first.
  uint32_t Rank(TokenId token, size_t left_size) const;

 private:
  struct Merge {
    uint32_t left_size;
    uint32_t next_rank;  // Of another merge that makes the same token, or kNever.
  };

  absl::Status ReadMerges(const Metadata& metadata, const Vocabulary& vocabulary);
  absl::Status ReadScores(const Metadata& metadata);
  void Add(TokenId token, size_t left_size);

  std::vector<uint32_t> ranks_;  // By token. With merges, it starts a chain through `merges_`.
  std::vector<Merge> merges_;    // By rank. Empty with scores, where any split has the token's rank.
};

}  // namespace nextword
