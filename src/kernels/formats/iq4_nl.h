// IQ4_NL: 32 indices into 16 unevenly spaced levels, with one scale. Tiles hold the levels themselves.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "base/simd.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct IQ4_NL {
  using Block = QuantBlock<8, 32, HalfScale>;
  static constexpr int kParts = 1;
  static constexpr std::array<int8_t, 16> kLevels = {-127, -104, -83, -65, -49, -35, -22, -10,
                                                     1,    13,   25,  38,  53,  69,  89,  113};

  uint16_t scale;
  std::array<uint8_t, 16> indices;

  static std::array<U8x16, 2> Levels(const std::array<uint8_t, 16>& indices) {
    std::array<uint8_t, 32> levels{};
#pragma clang loop unroll(disable)
    for (int i = 0; i < 16; ++i) {
      levels[i] = kLevels[indices[i] & 15] + 128;
      levels[i + 16] = kLevels[indices[i] >> 4] + 128;
    }
    return {Load(levels.data()), Load(&levels[16])};
  }

  Quants Decode(int /*part*/) const { return {Levels(indices), HalfToFloat(scale)}; }
};

}  // namespace nextword::formats
