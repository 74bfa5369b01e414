// Q6_K: sixteen parts of 16 weights of 6 bits. Each part has a signed 8-bit scale.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q6_K {
  using Block = QuantBlock<6, 16, KScale>;
  static constexpr int kParts = 16;

  // Each half of the block has 64 bytes of nibbles and 32 of 2-bit fields. Both fill from their low bits up.
  std::array<uint8_t, 128> nibbles;
  std::array<uint8_t, 64> high_bits;
  std::array<int8_t, kParts> scales;
  uint16_t scale_unit;

  Quants Decode(int part) const {
    const int half = part / 8;
    const int index = part % 8;
    const U8x16 low = BitField(&nibbles[(half * 64) + (index % 4 * 16)], index / 4 * 4, 4);
    const U8x16 high = TwoBits(high_bits, part);
    return Quants::Counted({low | (high << 4)}, {scales[part], HalfToFloat(scale_unit)});
  }
};

}  // namespace nextword::formats
