// Activations rounded to 8 bits, with a scale for each block.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/simd.h"
#include "kernels/tiles/dot.h"

namespace nextword {

// The greatest magnitude. Comparing the bits as integers makes a NaN win, so that it reaches the result.
inline float Peak(const float* input, int count) {
  I32x4 peaks{};
  for (const float* end = input + count; input != end; input += kMinBlockColumns) {
    for (int i = 0; i < kMinBlockColumns; i += 4)
      peaks = __builtin_elementwise_max(peaks, As<I32x4>(Abs(Load(input + i))));
  }
  peaks = __builtin_elementwise_max(peaks, __builtin_shufflevector(peaks, peaks, 1, 0, 3, 2));
  return As<F32x4>(__builtin_elementwise_max(peaks, __builtin_shufflevector(peaks, peaks, 2, 3, 0, 1)))[0];
}

// What a block is multiplied by before it is rounded, and what undoes that.
inline float RoundingFactor(float peak) { return peak > 0x1p-120F ? 127 / peak : 0; }
inline float RoundingScale(float peak) { return peak / 127; }

// One token's activations for the columns of one `Block`, in the form that `Dot` wants.
template <typename Block, typename Dot>
struct Operand {
  static constexpr int kGroupWords = Dot::kGroupSteps * Dot::kStepWords;
  static_assert(kGroupWords <= 4, "Encode returns one vector");

  float scale;  // It comes first, for SecondTerms to find.
  std::array<uint32_t, Block::kGroups * kGroupWords> words;
  uint32_t start;
  float total;  // The sum of the rounded activations, times `scale`. Only weights with a minimum need it.

  void Set(const float* input) {
    const float peak = Peak(input, Block::kColumns);
    const float inverse = RoundingFactor(peak);
    ColumnTotals totals;
#pragma clang loop unroll(disable)
    for (int group = 0; group < Block::kGroups; ++group, input += 8) {
      const I16x8 rounded = Narrow(RoundToInt(Load(input) * inverse), RoundToInt(Load(input + 4) * inverse));
      const U32x4 encoded = Dot::Encode(rounded);
      std::memcpy(&words[group * kGroupWords], &encoded, kGroupWords * sizeof(uint32_t));
      totals.Add(rounded);
    }
    start = Dot::Start(totals);
    scale = RoundingScale(peak) * Block::Scales::kLift;
    if constexpr (Block::Scales::kHasMin) total = scale * static_cast<float>(Total(totals.all));
  }
};

}  // namespace nextword
