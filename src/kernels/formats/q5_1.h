// Q5_1: 32 weights of 5 bits, with a scale and a minimum.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q5_1 {
  using Block = QuantBlock<5, 32, ScaleAndMin>;
  static constexpr int kParts = 1;

  uint16_t scale;
  uint16_t min;
  std::array<uint8_t, 4> fifth_bits;
  std::array<uint8_t, 16> nibbles;

  Quants Decode(int /*part*/) const {
    return {FiveBits(nibbles, fifth_bits), HalfToFloat(scale), HalfToFloat(min)};
  }
};

}  // namespace nextword::formats
