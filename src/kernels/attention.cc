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
  // Runs of four lines are faster than single ones. They divide a block of any format and head size.
  constexpr size_t kRunBytes = 4 * kCacheLineBytes;
  std::array<const volatile uint8_t*, kChunkBlocks> streams{};
  for (int i = 0; i < kChunkBlocks; ++i)
    streams[i] = static_cast<const uint8_t*>(blocks[std::min(i, block_count() - 1)]);
  for (size_t at = 0; at < block_bytes; at += kRunBytes) {
    for (const auto* stream : streams) {
      for (size_t line = 0; line < kRunBytes; line += kCacheLineBytes) static_cast<void>((stream + at)[line]);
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
