// Keys and values as they are. A block is [position][key, value][head_size].
#include <array>
#include <cstddef>

#include "kernels/attention.h"
#include "kernels/quick_exp.h"
#include "kernels/vector_ops.h"

namespace nextword {
namespace {

size_t BlockBytes(int head_size) { return sizeof(float) * kBlockPositions * 2 * head_size; }

void StoreKeyValue(const float* key, const float* value, int head_size, int position, void* block) {
  float* target = static_cast<float*>(block) + (position * 2 * head_size);
  CopyFloats(key, head_size, target);
  CopyFloats(value, head_size, target + head_size);
}

const float* KeyAt(const AttentionChunk& chunk, int position, int head_size) {
  const auto* block = static_cast<const float*>(chunk.blocks[position / kBlockPositions]);
  return block + (position % kBlockPositions * 2 * head_size);
}

void Score(const AttentionQueries& queries, const AttentionChunk& chunk, float* scores) {
  const int size = queries.head_size;
  for (int query = 0; query < queries.count; ++query, scores += kChunkPositions) {
    for (int i = chunk.begin; i < chunk.end; ++i)
      scores[i] = Dot(queries.values + (query * size), KeyAt(chunk, i, size), size) * queries.scale;
  }
}

void Attend(const AttentionQueries& queries, const AttentionChunk& chunk, PartialAttention& out) {
  const int size = queries.head_size;
  std::array<float, size_t{kMaxQueries} * kChunkPositions> scores;
  Score(queries, chunk, scores.data());
  const QuickExp exp;
  for (int query = 0; query < queries.count; ++query) {
    float* row = &scores[query * kChunkPositions];
    const float peak = chunk.Peak(row);
    F32x4 totals{};
    for (int i = 0; i < chunk.size(); i += 4) {
      Store(row + i, exp.OfNegative(Load(row + i) - peak));
      totals += Load(row + i);
    }
    out.peak[query] = peak;
    out.total[query] = Sum(totals);
    float* sum = out.sums.data() + (query * size);
    ClearFloats(sum, size);
    for (int i = chunk.begin; i < chunk.end; ++i) AddScaled(sum, KeyAt(chunk, i, size) + size, row[i], size);
  }
}

}  // namespace

const KvFormat kFloatKv = {.block_bytes = BlockBytes,
                           .store = StoreKeyValue,
                           .prepare = [](AttentionQueries&) {},
                           .score = Score,
                           .attend = Attend};

}  // namespace nextword
