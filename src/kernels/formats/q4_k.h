// Q4_K: eight parts of 32 weights of 4 bits. Each part has a 6-bit scale and a 6-bit minimum.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

// The start of a Q4_K or Q5_K block.
struct [[gnu::packed]] PartScales {
  uint16_t scale_unit;
  uint16_t min_unit;
  // Parts 0 to 3 have the low 6 bits of bytes 0 to 3 (scales) and 4 to 7 (minimums). Parts 4 to 7 have a
  // nibble of bytes 8 to 11 each, under the 2 bits that are left in those.
  std::array<uint8_t, 12> packed;

  Quants Apply(int part, const std::array<U8x16, 2>& values) const {
    const int scale = part < 4 ? packed[part] & 63 : (packed[part + 4] & 15) | ((packed[part - 4] >> 6) << 4);
    const int min = part < 4 ? packed[part + 4] & 63 : (packed[part + 4] >> 4) | ((packed[part] >> 6) << 4);
    return Quants::Counted(values, {scale, HalfToFloat(scale_unit)}, {min, -HalfToFloat(min_unit)});
  }
};

// Each run of 32 bytes holds two parts, the first in its low nibbles.
inline std::array<U8x16, 2> PartNibbles(const std::array<uint8_t, 128>& nibbles, int part) {
  const uint8_t* run = nibbles.data() + (part / 2 * 32);
  return {BitField(run, part % 2 * 4, 4), BitField(run + 16, part % 2 * 4, 4)};
}

struct [[gnu::packed]] Q4_K {
  using Block = QuantBlock<4, 32, KScaleAndMin>;
  static constexpr int kParts = 8;

  PartScales scales;
  std::array<uint8_t, 128> nibbles;

  Quants Decode(int part) const { return scales.Apply(part, PartNibbles(nibbles, part)); }
};

}  // namespace nextword::formats
