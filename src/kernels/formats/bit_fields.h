// The ways in which GGUF formats pack quants.
#pragma once

#include <array>
#include <cstdint>

#include "base/simd.h"

namespace nextword::formats {

// The `width` bits from bit `first` up, of each of 16 bytes.
inline U8x16 BitField(const uint8_t* bytes, int first, int width) {
  return (Load(bytes) >> first) & static_cast<uint8_t>((1 << width) - 1);
}

// One of 16 parts of 2-bit fields. Each run of 32 bytes holds eight parts, and fills from its low bits up.
inline U8x16 TwoBits(const std::array<uint8_t, 64>& bytes, int part) {
  return BitField(&bytes[(part / 8 * 32) + (part % 2 * 16)], part % 8 / 2 * 2, 2);
}

// 32 nibbles in 16 bytes: all the low ones come first.
inline std::array<U8x16, 2> Nibbles(const std::array<uint8_t, 16>& bytes) {
  return {BitField(bytes.data(), 0, 4), BitField(bytes.data(), 4, 4)};
}

// The same, with a fifth bit for each from a 32-bit mask.
inline std::array<U8x16, 2> FiveBits(const std::array<uint8_t, 16>& bytes,
                                     const std::array<uint8_t, 4>& mask) {
  const U8x16 bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const auto m = As<U8x16>(Splat(LoadAs<uint32_t>(mask.data())));
  const U8x16 first = __builtin_shufflevector(m, m, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1);
  const U8x16 second = __builtin_shufflevector(m, m, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3);
  const auto [low, high] = Nibbles(bytes);
  return {low | (As<U8x16>((first & bit) != 0) & 16), high | (As<U8x16>((second & bit) != 0) & 16)};
}

}  // namespace nextword::formats
