// Q8_0: 32 signed bytes, with one scale.
#pragma once

#include <array>
#include <cstdint>

#include "base/half.h"
#include "base/simd.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q8_0 {
  using Block = QuantBlock<8, 32, HalfScale>;
  static constexpr int kParts = 1;

  uint16_t scale;
  std::array<uint8_t, 32> bytes;

  Quants Decode(int /*part*/) const {
    return {{Load(bytes.data()) ^ 128, Load(&bytes[16]) ^ 128}, HalfToFloat(scale)};
  }
};

}  // namespace nextword::formats
