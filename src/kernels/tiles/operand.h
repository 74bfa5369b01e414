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

// One token's activations for the columns of one `Block`, in the form that `Dot` wants.
template <typename Block, typename Dot>
struct Operand {
  static constexpr int kGroupWords = Dot::kGroupSteps * Dot::kStepWords;
  static_assert(kGroupWords <= 4, "Encode returns one vector");

  std::array<uint32_t, Block::kGroups * kGroupWords> words;
  uint32_t start;
  float scale;
  float total;  // The sum of the rounded activations, times `scale`. Only weights with a minimum need it.

  void Set(const float* input) {
    const float peak = Peak(input);
    const float inverse = peak > 0x1p-120F ? 127 / peak : 0;
    ColumnTotals totals;
#pragma clang loop unroll(disable)
    for (int group = 0; group < Block::kGroups; ++group, input += 8) {
      const I16x8 rounded = Narrow(RoundToInt(Load(input) * inverse), RoundToInt(Load(input + 4) * inverse));
      const U32x4 encoded = Dot::Encode(rounded);
      std::memcpy(&words[group * kGroupWords], &encoded, kGroupWords * sizeof(uint32_t));
      totals.Add(rounded);
    }
    start = Dot::Start(totals);
    scale = peak / 127;
    if constexpr (Block::Scales::kHasMin) total = scale * static_cast<float>(Total(totals.all));
  }

 private:
  // The greatest magnitude. Comparing the bits as integers makes a NaN win, so that it reaches the result.
  static float Peak(const float* input) {
    I32x4 peaks{};
    for (int i = 0; i < Block::kColumns; i += 4) {
      peaks = __builtin_elementwise_max(peaks, As<I32x4>(Abs(Load(input + i))));
    }
    return std::bit_cast<float>(std::max(std::max(peaks[0], peaks[1]), std::max(peaks[2], peaks[3])));
  }
};

}  // namespace nextword
