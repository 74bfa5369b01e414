// IQ4_NL: 32 indices into 16 unevenly spaced levels, with one scale.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] IQ4_NL {
  using Block = QuantBlock<4, 32, FloatScale, UnevenLevels>;  // A HalfScale cannot be zero, nor can a level.
  static constexpr int kParts = 1;

  uint16_t scale;
  std::array<uint8_t, 16> indices;

  Quants Decode(int /*part*/) const { return {Nibbles(indices), HalfToFloat(scale)}; }
};

}  // namespace nextword::formats
