#include "tokenizer/merge_ranks.h"

#include <bit>
#include <string>

#include "tokenizer/spelling.h"

namespace nextword {
namespace {

constexpr std::string_view kMergesKey = "tokenizer.ggml.merges";

// Falls as the score rises: the bits of a float order like its size.
uint32_t RankOfScore(float score) {
  constexpr uint32_t kSign = 0x80000000;
  const uint32_t size = std::bit_cast<uint32_t>(score) & ~kSign;
  return score < 0 ? kSign + size : kSign - size;
}

}  // namespace

absl::Status MergeRanks::Read(const Metadata& metadata, const Vocabulary& vocabulary) {
  ranks_.assign(vocabulary.size(), kNever);
  const bool has_merges = vocabulary.alphabet() == Alphabet::kByteLevel || metadata.Has(kMergesKey);
  return has_merges ? ReadMerges(metadata, vocabulary) : ReadScores(metadata);
}

absl::Status MergeRanks::ReadMerges(const Metadata& metadata, const Vocabulary& vocabulary) {
  ASSIGN_OR_RETURN(const StringList* merges, metadata.Strings(kMergesKey));
  merges_.reserve(merges->size());
  std::string bytes;
  for (size_t rank = 0; rank < merges->size(); ++rank) {
    const std::string_view merge = (*merges)[rank];
    const size_t space = merge.find(' ', 1);
    if (space == std::string_view::npos) return BadModel("The tokenizer's merge ", rank, " is not a pair.");
    bytes.clear();
    AppendUnspelled(merge.substr(0, space), vocabulary.alphabet(), bytes);
    const size_t left_size = bytes.size();
    AppendUnspelled(merge.substr(space + 1), vocabulary.alphabet(), bytes);

    if (const TokenId token = vocabulary.Find(bytes); token != kNoToken) {
      Add(token, left_size);
    } else if (vocabulary.added_tokens().LongestPrefix(bytes).size != bytes.size()) {
      return BadModel("The tokenizer's merge ", rank, " makes a token that is not in its vocabulary.");
    }  // Otherwise it would make a control token out of ordinary text.
  }
  return absl::OkStatus();
}

// A repeated merge replaces the earlier one, so no chain is longer than its token.
void MergeRanks::Add(TokenId token, size_t left_size) {
  uint32_t* link = &ranks_[token];
  while (*link != kNever && merges_[*link].left_size != left_size) link = &merges_[*link].next_rank;
  const uint32_t next_rank = *link == kNever ? kNever : merges_[*link].next_rank;
  *link = static_cast<uint32_t>(merges_.size());
  merges_.push_back({static_cast<uint32_t>(left_size), next_rank});
}

absl::Status MergeRanks::ReadScores(const Metadata& metadata) {
  ASSIGN_OR_RETURN(const std::vector<float> scores, metadata.Floats("tokenizer.ggml.scores"));
  if (scores.size() != ranks_.size()) {
    return BadModel("The tokenizer has ", ranks_.size(), " tokens but ", scores.size(), " scores.");
  }
  for (size_t token = 0; token < scores.size(); ++token) ranks_[token] = RankOfScore(scores[token]);
  return absl::OkStatus();
}

uint32_t MergeRanks::Rank(TokenId token, size_t left_size) const {
  uint32_t rank = ranks_[token];
  if (merges_.empty()) return rank;
  while (rank != kNever && merges_[rank].left_size != left_size) rank = merges_[rank].next_rank;
  return rank;
}

}  // namespace nextword
