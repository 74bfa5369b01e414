// The two 16-bit float formats: IEEE half precision (f16) and bfloat16. Narrowing rounds to nearest even.
#pragma once

#include <bit>
#include <cstdint>

namespace nextword {

inline float HalfToFloat(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16;
  const uint32_t magnitude = half & 0x7fffU;
  uint32_t bits = (magnitude << 13) + ((127 - 15) << 23);
  if (magnitude >= 0x7c00) bits |= 0x7f800000;  // Infinity or NaN.
  if (magnitude < 0x0400) bits = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return std::bit_cast<float>(sign | bits);
}

inline uint16_t FloatToHalf(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t sign = (bits >> 16) & 0x8000;
  const uint32_t magnitude = bits & 0x7fffffff;
  if (magnitude > 0x7f800000) return sign | 0x7e00;   // NaN.
  if (magnitude >= 0x47800000) return sign | 0x7c00;  // 2^16 or more.
  if (magnitude < 0x38800000) {
    // Below 2^-14 halves are multiples of 2^-24, as are floats near 0.5, so the addition does the rounding.
    return sign | (std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ff);
  }
  const uint32_t rebased = magnitude - ((127 - 15) << 23);
  return sign | ((rebased + 0xfff + ((rebased >> 13) & 1)) >> 13);
}

inline float Bfloat16ToFloat(uint16_t bfloat) { return std::bit_cast<float>(uint32_t{bfloat} << 16); }

inline uint16_t FloatToBfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if ((bits & 0x7fffffff) > 0x7f800000) return (bits >> 16) | 0x40;  // NaN.
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

}  // namespace nextword
