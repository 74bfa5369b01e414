// Q3_K: sixteen parts of 16 weights of 3 bits. Each part has a signed 6-bit scale.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q3_K {
  // Q6_K's layout wastes memory on so few bits, but needs no further kernels.
  using Block = QuantBlock<6, 16, KScale>;
  static constexpr int kParts = 16;

  std::array<uint8_t, 32> high_bits;
  std::array<uint8_t, 64> low_bits;
  std::array<uint8_t, 8> scale_nibbles;
  std::array<uint8_t, 4> scale_tops;
  uint16_t scale_unit;

  Quants Decode(int part) const {
    const U8x16 quants = TwoBits(low_bits, part) | (BitField(&high_bits[part % 2 * 16], part / 2, 1) << 2);
    const int nibble = (scale_nibbles[part % 8] >> (part / 8 * 4)) & 15;
    const int top = (scale_tops[part % 4] >> (part / 4 * 2)) & 3;
    return Quants::Counted({quants + uint8_t{Block::kOffset - 4}},
                           {(top << 4) + nibble - 32, HalfToFloat(scale_unit)});
  }
};

}  // namespace nextword::formats
