// Q5_K: Q4_K with a fifth bit for each weight.
#pragma once

#include <array>
#include <cstdint>

#include "kernels/formats/q4_k.h"
#include "kernels/tiles/quant_block.h"

namespace nextword::formats {

struct [[gnu::packed]] Q5_K {
  using Block = QuantBlock<5, 32, KScaleAndMin>;
  static constexpr int kParts = 8;

  PartScales scales;
  std::array<uint8_t, 32> fifth_bits;  // Bit p of each byte belongs to part p.
  std::array<uint8_t, 128> nibbles;

  Quants Decode(int part) const {
    const auto [first, second] = PartNibbles(nibbles, part);
    return scales.Apply(part, {first | (BitField(fifth_bits.data(), part, 1) << 4),
                               second | (BitField(&fifth_bits[16], part, 1) << 4)});
  }
};

}  // namespace nextword::formats
