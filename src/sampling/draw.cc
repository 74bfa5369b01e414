#include "sampling/draw.h"

#include <algorithm>

namespace nextword {

double DrawAt(uint32_t seed, uint64_t position) {
  uint64_t bits = seed + ((position + 1) * 0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  bits ^= bits >> 31;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

// For many draws it pays to lay out the whole line once, where TokenAt() would search it each time.
std::vector<TokenCount> CountDraws(Distribution& distribution, uint32_t seed, uint64_t position, int count) {
  std::vector<TokenCount> counts;
  std::vector<double> range_ends;
  double total = 0;
  for (const Ranked& token : distribution.Likeliest(distribution.size())) {
    total += distribution.mass(token.id);
    range_ends.push_back(total);
    counts.push_back({.id = token.id, .count = 0});
  }
  for (int i = 0; i < count; ++i) {
    const auto range = std::ranges::upper_bound(range_ends, DrawAt(seed, position + i) * total);
    ++counts[range - range_ends.begin()].count;
  }
  std::erase_if(counts, [](const TokenCount& token) { return token.count == 0; });
  return counts;
}

}  // namespace nextword
