#include "kernels/attention.h"

#include <algorithm>
#include <limits>

#include "base/aligned_buffer.h"
#include "base/simd.h"
#include "kernels/quick_exp.h"

namespace nextword {

void AttentionChunk::Mask(float* row, float value) const {
  std::fill(row, row + begin, value);
  std::fill(row + end, row + size(), value);
}

void AttentionChunk::Fetch(size_t block_bytes) const {
  constexpr int kParts = 4;
  const size_t part_bytes = block_bytes / kParts;
  const int count = block_count();
  for (size_t at = 0; at < part_bytes; at += kCacheLineBytes) {
    for (int block = 0; block < count; ++block) {
      const volatile uint8_t* line = static_cast<const uint8_t*>(blocks[block]) + at;
      for (int part = 0; part < kParts; ++part) static_cast<void>(line[part * part_bytes]);
    }
  }
}

float AttentionChunk::Peak(float* scores) const {
  constexpr float kMasked = -std::numeric_limits<float>::infinity();
  Mask(scores, kMasked);
  F32x4 peaks = Splat(kMasked);
#pragma clang loop unroll(disable)
  for (const float* end = scores + size(); scores != end; scores += 16)
    peaks = Max(peaks, Max(Max(Load(scores), Load(scores + 4)), Max(Load(scores + 8), Load(scores + 12))));
  return Max(peaks);
}

void PartialAttention::Fold(const PartialAttention& next, int query_count, int head_size) {
  const QuickExp exp;
  const F32x4 highest = Max(peak, next.peak);
  const F32x4 own_share = exp(peak - highest);
  const F32x4 next_share = exp(next.peak - highest);
  peak = highest;
  total = (total * own_share) + (next.total * next_share);
  for (int query = 0; query < query_count; ++query) {
    const F32x4 own = Splat(own_share[query]);
    const F32x4 added = Splat(next_share[query]);
#pragma clang loop unroll(disable)
    for (int i = query * head_size; i < (query + 1) * head_size; i += 4)
      Store(&sums[i], (Load(&sums[i]) * own) + (Load(&next.sums[i]) * added));
  }
}

void PartialAttention::Finish(int query_count, int head_size, float* out) const {
  for (int query = 0; query < query_count; ++query) {
    const float scale = 1 / total[query];
    for (int i = query * head_size; i < (query + 1) * head_size; i += 4)
      Store(out + i, Load(&sums[i]) * scale);
  }
}

}  // namespace nextword
