// Q4_1: 32 weights of 4 bits, with a scale and a minimum.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q4_1 {
  using Block = QuantBlock<4, 32, ScaleAndMin>;
  static constexpr int kParts = 1;

  uint16_t scale;
  uint16_t min;
  std::array<uint8_t, 16> nibbles;

  Quants Decode(int /*part*/) const { return {Nibbles(nibbles), HalfToFloat(scale), HalfToFloat(min)}; }
};

}  // namespace nextword::formats
