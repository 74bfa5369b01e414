// Q2_K: sixteen parts of 16 weights of 2 bits. Each part has a 4-bit scale and a 4-bit minimum.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q2_K {
  using Block = QuantBlock<4, 16, KScaleAndMin>;
  static constexpr int kParts = 16;

  std::array<uint8_t, kParts> scales;  // The minimum is the high nibble.
  std::array<uint8_t, 64> quants;
  uint16_t scale_unit;
  uint16_t min_unit;

  Quants Decode(int part) const {
    return Quants::Counted({TwoBits(quants, part)}, {scales[part] & 15, HalfToFloat(scale_unit)},
                           {scales[part] >> 4, -HalfToFloat(min_unit)});
  }
};

}  // namespace nextword::formats
