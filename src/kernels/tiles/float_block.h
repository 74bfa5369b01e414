// Blocks of unquantized weights, which keep the width that they have in the file.
#pragma once

#include <array>
#include <cstdint>

#include "base/simd.h"
#include "kernels/tiles/tile.h"

namespace nextword {

// `Format` is one of the structs in formats/floats.h.
template <typename Format>
struct FloatBlock {
  static constexpr int kColumns = kMaxBlockColumns;

  std::array<std::array<typename Format::Bits, kQuadRows>, kColumns> columns;

  void Expand(int quad, TileColumn* out) const {
    const Format format;
#pragma clang loop unroll_count(4)
    for (int column = 0; column < kColumns; ++column)
      out[column][quad] = format.Widen(columns[column].data());
  }

  static WeightFault SetRow(const uint8_t* source, int count, int lane, uint8_t* quad) {
    auto* blocks = reinterpret_cast<FloatBlock*>(quad);
    for (int column = 0; column < count; ++column) {
      const auto bits = LoadAs<typename Format::Bits>(source + (column * sizeof(typename Format::Bits)));
      if ((bits & Format::kExponent) == Format::kExponent) return WeightFault::kNotFinite;
      blocks[column / kColumns].columns[column % kColumns][lane] = bits;
    }
    return WeightFault::kNone;
  }
};

}  // namespace nextword
