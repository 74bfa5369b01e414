// Q4_0: 32 weights of 4 bits, with one scale.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "kernels/formats/bit_fields.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q4_0 {
  using Block = QuantBlock<4, 32, HalfScale>;
  static constexpr int kParts = 1;

  uint16_t scale;
  std::array<uint8_t, 16> nibbles;

  Quants Decode(int /*part*/) const { return {Nibbles(nibbles), HalfToFloat(scale)}; }
};

}  // namespace nextword::formats
