#include "decoding/prefix_cache.h"

#include <algorithm>
#include <cstddef>
#include <utility>

namespace nextword {
namespace {

// The newest sequence always stays. This bounds the memory that older ones hold while nobody uses them.
constexpr int kMaxOlderPages = 32;

}  // namespace

int CommonPrefix(std::span<const TokenId> a, std::span<const TokenId> b) {
  return static_cast<int>(std::ranges::mismatch(a, b).in1 - a.begin());
}

void PrefixCache::Add(Sequence sequence) {
  if (sequence.size() == 0) return;
  std::erase_if(sequences_, [&](const Sequence& older) {
    return CommonPrefix(older.tokens, sequence.tokens) == older.size();
  });
  sequences_.insert(sequences_.begin(), std::move(sequence));

  int pages = 0;
  for (size_t i = 1; i < sequences_.size(); ++i) {
    const int shared = CommonPrefix(sequences_[i].tokens, sequences_[i - 1].tokens) / kPageTokens;
    pages += PagesFor(sequences_[i].size()) - shared;
    if (pages > kMaxOlderPages) sequences_.resize(i);
  }
}

bool PrefixCache::DropOldest() {
  if (sequences_.empty()) return false;
  sequences_.pop_back();
  return true;
}

}  // namespace nextword
