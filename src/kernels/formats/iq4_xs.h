// IQ4_XS: eight parts of 32 indices into the levels of IQ4_NL. Each part has a signed 6-bit scale.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/formats/iq4_nl.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] IQ4_XS {
  using Block = IQ4_NL::Block;
  static constexpr int kParts = 8;

  uint16_t scale_unit;
  uint16_t scale_tops;
  std::array<uint8_t, 4> scale_nibbles;
  std::array<std::array<uint8_t, 16>, kParts> indices;

  Quants Decode(int part) const {
    const int nibble = (scale_nibbles[part / 2] >> (part % 2 * 4)) & 15;
    const int top = (scale_tops >> (2 * part)) & 3;
    return {Nibbles(indices[part]), HalfToFloat(scale_unit) * static_cast<float>((top << 4) + nibble - 32)};
  }
};

}  // namespace nextword::formats
