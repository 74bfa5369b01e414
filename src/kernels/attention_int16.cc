// Keys and values as 16-bit integers, each with a scale: half the memory of floats, and twice the products
// per instruction. A block holds, in order:
//
//   keys          [position / 8][dimension / 2][position % 8][dimension % 2]
//   key scales    [position]
//   value scales  [position]
//   values        [dimension / 8][position / 2][dimension % 8][position % 2]
//
// So both are strips of 8 outputs, in which the terms to be summed come in pairs. Each lane of a dot product
// is then an output of its own, and one kernel serves for queries times keys and for weights times values.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "base/simd.h"
#include "kernels/attention.h"
#include "kernels/quick_exp.h"
#include "kernels/vector_ops.h"

namespace nextword {
namespace {

constexpr int kStripOutputs = 8;

// Queries and keys are scaled to this length. With rounding it stays below 2^15, so by the Cauchy-Schwarz
// inequality their dot product fits 32 bits at any head size.
constexpr float kVectorLength = 32000;

// A chunk's weights are scaled so that each lane of their vectors sums to at most this. Then each weight fits
// 16 bits, and the largest value times all of them fits 32.
constexpr float kMaxValue = 16383;
constexpr float kMaxLaneWeight = 32750;
static_assert(((4.0 * kMaxLaneWeight) + (kChunkPositions / 2.0)) * kMaxValue < INT32_MAX,
              "Rounding adds to each weight.");

// Where a block's parts start, in units of their own type.
constexpr int KeyScalesAt(int head_size) { return kBlockPositions * head_size / 2; }
constexpr int ValueScalesAt(int head_size) { return KeyScalesAt(head_size) + kBlockPositions; }
constexpr int ValuesAt(int head_size) { return 2 * (ValueScalesAt(head_size) + kBlockPositions); }

size_t BlockBytes(int head_size) {
  return sizeof(int16_t) * (ValuesAt(head_size) + (kBlockPositions * head_size));
}

// Rounds x so that `magnitude` becomes `target`, and returns the scale that undoes it.
float Quantize(const float* x, int size, float magnitude, float target, int16_t* out) {
  const float factor = target / std::max(magnitude, 1e-18F);  // Squares of less would have underflowed.
  const F32x4 shifter = LoopConstant(0x1.8p23F);              // As in RoundToInt.
  const auto round = [&](const float* four) {
    return As<I32x4>(As<U32x4>((Load(four) * factor) + shifter) - As<U32x4>(shifter));
  };
  for (int i = 0; i < size; i += 8) Store(out + i, Narrow(round(x + i), round(x + i + 4)));
  return 1 / factor;
}

float QuantizeByLength(const float* x, int size, int16_t* out) {
  return Quantize(x, size, std::sqrt(Dot(x, x, size)), kVectorLength, out);
}

float QuantizeValue(const float* x, int size, int16_t* out) {
  F32x4 peak{};
  for (int i = 0; i < size; i += 4) peak = Max(peak, Abs(Load(x + i)));
  return Quantize(x, size, Max(peak), kMaxValue, out);
}

void StoreKeyValue(const float* key, const float* value, int head_size, int position, void* block) {
  auto* scales = static_cast<float*>(block);
  std::array<int16_t, kMaxHeadSize> rounded;

  scales[KeyScalesAt(head_size) + position] = QuantizeByLength(key, head_size, rounded.data());
  const int lane = position % kStripOutputs;
  int16_t* keys = static_cast<int16_t*>(block) + ((position - lane) * head_size) + (2 * lane);
  for (int i = 0; i < head_size; i += 2)
    std::memcpy(keys + (i * kStripOutputs), &rounded[i], 2 * sizeof(int16_t));

  scales[ValueScalesAt(head_size) + position] = QuantizeValue(value, head_size, rounded.data());
  const int half = position % 2;
  int16_t* values =
      static_cast<int16_t*>(block) + ValuesAt(head_size) + ((position - half) * kStripOutputs) + half;
  for (int strip = 0; strip < head_size; strip += kStripOutputs) {
    for (int i = 0; i < kStripOutputs; ++i) values[(strip * kBlockPositions) + (2 * i)] = rounded[strip + i];
  }
}

// The sums of a strip's outputs, for each query. They are meant to stay in registers.
template <int kQueries>
class StripSums {
 public:
  [[gnu::always_inline]] void Add(const int16_t* strip, const int16_t* input, int terms) {
#pragma clang loop unroll(disable)
    for (const int16_t* end = input + terms; input != end; input += 2, strip += 2 * kStripOutputs) {
      const I16x8 low = Load(strip);
      const I16x8 high = Load(strip + 8);
#pragma clang loop unroll(full)
      for (int query = 0; query < kQueries; ++query) {
        const auto pair = As<I16x8>(Splat(LoadAs<int32_t>(input + (query * RoundedRows::kStride))));
        sums_[query][0] += DotI16(low, pair);
        sums_[query][1] += DotI16(high, pair);
      }
    }
  }

  [[gnu::always_inline]] void Write(const RoundedRows& inputs, F32x4 low_scales, F32x4 high_scales,
                                    float* out, int stride) const {
#pragma clang loop unroll(full)
    for (int query = 0; query < kQueries; ++query, out += stride) {
      Store(out, ToFloat(sums_[query][0]) * inputs.scales[query] * low_scales);
      Store(out + 4, ToFloat(sums_[query][1]) * inputs.scales[query] * high_scales);
    }
  }

 private:
  std::array<std::array<I32x4, 2>, kQueries> sums_{};
};

template <int kQueries>
void ScoreKeys(const AttentionChunk& chunk, const RoundedRows& queries, int size, float* scores) {
  const int blocks = chunk.block_count();
  for (int position = 0; position < kBlockPositions; position += kStripOutputs) {
    for (int block = 0; block < blocks; ++block) {
      const auto* keys = static_cast<const int16_t*>(chunk.blocks[block]);
      const float* scales = static_cast<const float*>(chunk.blocks[block]) + KeyScalesAt(size) + position;
      StripSums<kQueries> sums;
      sums.Add(keys + (position * size), queries.rows[0].data(), size);
      sums.Write(queries, Load(scales), Load(scales + 4), scores + (block * kBlockPositions) + position,
                 kChunkPositions);
    }
  }
}

template <int kQueries>
void MixValues(const AttentionChunk& chunk, const RoundedRows& weights, int size, float* out) {
  const int blocks = chunk.block_count();
  for (int dimension = 0; dimension < size; dimension += kStripOutputs) {
    StripSums<kQueries> sums;
    for (int block = 0; block < blocks; ++block) {
      const int16_t* values = static_cast<const int16_t*>(chunk.blocks[block]) + ValuesAt(size);
      sums.Add(values + (dimension * kBlockPositions), &weights.rows[0][block * kBlockPositions],
               kBlockPositions);
    }
    sums.Write(weights, Splat(1.0F), Splat(1.0F), out + dimension, size);
  }
}

// By the number of queries.
constexpr std::array kScoreKeys = {ScoreKeys<1>, ScoreKeys<2>, ScoreKeys<3>, ScoreKeys<4>};
constexpr std::array kMixValues = {MixValues<1>, MixValues<2>, MixValues<3>, MixValues<4>};

void Prepare(AttentionQueries& queries) {
  const int size = queries.head_size;
  auto& [rows, scales] = queries.rounded;
  for (int query = 0; query < queries.count; ++query)
    scales[query] =
        QuantizeByLength(queries.values + (query * size), size, rows[query].data()) * queries.scale;
}

void Score(const AttentionQueries& queries, const AttentionChunk& chunk, float* scores) {
  kScoreKeys[queries.count - 1](chunk, queries.rounded, queries.head_size, scores);
}

void Attend(const AttentionQueries& queries, const AttentionChunk& chunk, PartialAttention& out) {
  std::array<std::array<float, kChunkPositions>, kMaxQueries> scores;
  Score(queries, chunk, scores[0].data());

  std::array<float, kChunkPositions> value_scales;
  for (int block = 0; block < chunk.block_count(); ++block) {
    const float* scales = static_cast<const float*>(chunk.blocks[block]) + ValueScalesAt(queries.head_size);
    for (int i = 0; i < kBlockPositions; i += 4)
      Store(&value_scales[(block * kBlockPositions) + i], Load(scales + i));
  }
  chunk.Mask(value_scales.data(), 0);

  // Each step is done for all queries, so that one's sum can finish while the next one's loop runs.
  std::array<float, kMaxQueries> peaks;
  for (int query = 0; query < queries.count; ++query) peaks[query] = chunk.Peak(scores[query].data());

  const QuickExp exp;
  const int size = chunk.size();
  std::array<float, kMaxQueries> heaviest_lanes;
  for (int query = 0; query < queries.count; ++query) {
    const F32x4 peak = Splat(peaks[query]);
    F32x4 totals{};
    F32x4 lanes{};
#pragma clang loop unroll(disable)
    for (int i = 0; i < size; i += 4) {
      const F32x4 weights = exp.RoughlyOfNegative(Load(&scores[query][i]) - peak);
      const F32x4 scaled = weights * Load(&value_scales[i]);
      Store(&scores[query][i], scaled);
      totals += weights;
      lanes += scaled;
    }
    out.peak[query] = peaks[query];
    out.total[query] = Sum(totals);
    heaviest_lanes[query] = Max(lanes);
  }

  RoundedRows weights;
  for (int query = 0; query < queries.count; ++query) {
    weights.scales[query] = Quantize(scores[query].data(), size, heaviest_lanes[query], kMaxLaneWeight,
                                     weights.rows[query].data());
  }
  kMixValues[queries.count - 1](chunk, weights, queries.head_size, out.sums.data());
}

}  // namespace

const KvFormat kInt16Kv = {
    .block_bytes = BlockBytes, .store = StoreKeyValue, .prepare = Prepare, .score = Score, .attend = Attend};

}  // namespace nextword
