// 128-bit vectors. They are compiler vector extensions, so + - * / & | ^ << >> and comparisons work lane by
// lane, and v[i] is a lane. Every operation gives the same bits in WebAssembly and in native builds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

namespace nextword {

using F32x4 = float __attribute__((vector_size(16)));
using I32x4 = int32_t __attribute__((vector_size(16)));
using U32x4 = uint32_t __attribute__((vector_size(16)));
using I16x8 = int16_t __attribute__((vector_size(16)));
using U16x8 = uint16_t __attribute__((vector_size(16)));
using I8x16 = int8_t __attribute__((vector_size(16)));
using U8x16 = uint8_t __attribute__((vector_size(16)));

// The same 16 bytes as another type of vector.
template <typename To, typename From>
To As(From vector) {
  return __builtin_bit_cast(To, vector);
}

// Loads and stores need no alignment.
template <typename T>
T LoadAs(const void* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}
inline F32x4 Load(const float* source) { return LoadAs<F32x4>(source); }
inline I32x4 Load(const int32_t* source) { return LoadAs<I32x4>(source); }
inline U32x4 Load(const uint32_t* source) { return LoadAs<U32x4>(source); }
inline I16x8 Load(const int16_t* source) { return LoadAs<I16x8>(source); }
inline U8x16 Load(const uint8_t* source) { return LoadAs<U8x16>(source); }

template <typename Vector>
void Store(void* target, Vector vector) {
  std::memcpy(target, &vector, sizeof vector);
}

inline F32x4 Splat(float value) { return F32x4{value, value, value, value}; }
inline I32x4 Splat(int32_t value) { return I32x4{value, value, value, value}; }
inline U32x4 Splat(uint32_t value) { return U32x4{value, value, value, value}; }

// Splat, for a constant that a hot loop uses. V8 builds a literal vector anew at each use, in several
// instructions. It keeps this one in a register, because it cannot see the value.
template <typename T>
auto LoopConstant(T value) {
  const volatile T hidden = value;
  return Splat(T{hidden});
}

// Four values, each sign-extended to a lane.
inline U32x4 LoadSignExtended(const uint16_t* source) {
  using I16x4 = int16_t __attribute__((vector_size(8)));
  return As<U32x4>(__builtin_convertvector(LoadAs<I16x4>(source), I32x4));
}

inline I32x4 LoadSignExtended(const int8_t* source) {
  const auto bytes = As<I8x16>(Splat(LoadAs<int32_t>(source)));
  const I16x8 halves =
      __builtin_convertvector(__builtin_shufflevector(bytes, bytes, 0, 1, 2, 3, 4, 5, 6, 7), I16x8);
  return __builtin_convertvector(__builtin_shufflevector(halves, halves, 0, 1, 2, 3), I32x4);
}

// `mask` is the result of a comparison of 32-bit lanes.
template <typename Vector>
Vector Select(I32x4 mask, Vector if_set, Vector if_clear) {
  return As<Vector>((mask & As<I32x4>(if_set)) | (~mask & As<I32x4>(if_clear)));
}

inline F32x4 Abs(F32x4 x) { return As<F32x4>(As<I32x4>(x) & 0x7fffffff); }
inline F32x4 ToFloat(I32x4 x) { return __builtin_convertvector(x, F32x4); }

// Horizontal reductions, in a fixed order.
inline float Sum(F32x4 x) { return (x[0] + x[1]) + (x[2] + x[3]); }
inline int32_t Sum(I32x4 x) { return (x[0] + x[1]) + (x[2] + x[3]); }
inline float Min(F32x4 x) { return std::min(std::min(x[0], x[1]), std::min(x[2], x[3])); }

// Min and Max behave as std::min and std::max: if either lane is NaN, the result is the lane of `a`.
// AnyTrue asks whether any lane of a comparison holds.
// DotI16 gives a[2i] * b[2i] + a[2i + 1] * b[2i + 1] in lane i, wrapping.
// LookUp gives table[indices[i]] in lane i, for indices below 16.
// Narrow joins two vectors into one with lanes of half the width, saturating.
#ifdef __wasm_simd128__

inline F32x4 Min(F32x4 a, F32x4 b) { return As<F32x4>(wasm_f32x4_pmin(As<v128_t>(a), As<v128_t>(b))); }
inline F32x4 Max(F32x4 a, F32x4 b) { return As<F32x4>(wasm_f32x4_pmax(As<v128_t>(a), As<v128_t>(b))); }
inline bool AnyTrue(I32x4 mask) { return wasm_v128_any_true(mask); }
inline I32x4 DotI16(I16x8 a, I16x8 b) { return wasm_i32x4_dot_i16x8(As<v128_t>(a), As<v128_t>(b)); }
inline I16x8 Narrow(I32x4 low, I32x4 high) { return As<I16x8>(wasm_i16x8_narrow_i32x4(low, high)); }
inline I8x16 Narrow(I16x8 low, I16x8 high) {
  return As<I8x16>(wasm_i8x16_narrow_i16x8(As<v128_t>(low), As<v128_t>(high)));
}
inline U8x16 LookUp(U8x16 table, U8x16 indices) {
#ifdef __wasm_relaxed_simd__
  return As<U8x16>(wasm_i8x16_relaxed_swizzle(As<v128_t>(table), As<v128_t>(indices)));
#else
  return As<U8x16>(wasm_i8x16_swizzle(As<v128_t>(table), As<v128_t>(indices)));
#endif
}

#else

inline F32x4 Min(F32x4 a, F32x4 b) { return Select(b < a, b, a); }
inline F32x4 Max(F32x4 a, F32x4 b) { return Select(a < b, b, a); }
inline bool AnyTrue(I32x4 mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }

inline I32x4 DotI16(I16x8 a, I16x8 b) {
  I32x4 dot{};
  for (int i = 0; i < 4; ++i) {
    dot[i] =
        static_cast<int32_t>((int64_t{a[2 * i]} * b[2 * i]) + (int64_t{a[(2 * i) + 1]} * b[(2 * i) + 1]));
  }
  return dot;
}

inline I16x8 Narrow(I32x4 low, I32x4 high) {
  I16x8 narrow{};
  for (int i = 0; i < 8; ++i) {
    narrow[i] = static_cast<int16_t>(std::clamp(i < 4 ? low[i] : high[i - 4], -32768, 32767));
  }
  return narrow;
}

inline I8x16 Narrow(I16x8 low, I16x8 high) {
  I8x16 narrow{};
  for (int i = 0; i < 16; ++i) {
    narrow[i] = static_cast<int8_t>(std::clamp<int>(i < 8 ? low[i] : high[i - 8], -128, 127));
  }
  return narrow;
}

inline U8x16 LookUp(U8x16 table, U8x16 indices) {
  for (int i = 0; i < 16; ++i) indices[i] = table[indices[i]];
  return indices;
}

#endif

// With std::max on the lanes, V8 would take branches that cannot be predicted.
inline float Max(F32x4 x) {
  x = Max(x, __builtin_shufflevector(x, x, 1, 0, 3, 2));
  return Max(x, __builtin_shufflevector(x, x, 2, 3, 0, 1))[0];
}

#ifdef __wasm_relaxed_simd__

// Products of signed bytes `a` and bytes `b`, summed in twos, or in fours and added to `sum`. Machines agree
// only if every byte of `b` is below 128.
inline I16x8 RelaxedDotI8(U32x4 a, U32x4 b) {
  return As<I16x8>(wasm_i16x8_relaxed_dot_i8x16_i7x16(As<v128_t>(a), As<v128_t>(b)));
}
inline I32x4 RelaxedDotI8(U32x4 a, U32x4 b, I32x4 sum) {
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(As<v128_t>(a), As<v128_t>(b), sum);
}

#endif

// The first or last four lanes, sign-extended.
inline I32x4 WidenLow(I16x8 x) {
  return __builtin_convertvector(__builtin_shufflevector(x, x, 0, 1, 2, 3), I32x4);
}
inline I32x4 WidenHigh(I16x8 x) {
  return __builtin_convertvector(__builtin_shufflevector(x, x, 4, 5, 6, 7), I32x4);
}

// The nearest integer, ties to even, for |x| < 2^22. Adding 1.5 * 2^23 leaves it in the low bits of the
// float, which is several times faster than WebAssembly's saturating conversion.
inline I32x4 RoundToInt(F32x4 x) {
  const F32x4 shifter = Splat(0x1.8p23F);
  return As<I32x4>(As<U32x4>(x + shifter) - As<U32x4>(shifter));
}

// e^x to about one unit in the last place. Exp(0) is exactly 1. Results too small to be normal floats are
// exactly 0, results too large are infinity, and NaN stays NaN.
inline F32x4 Exp(F32x4 x) {
  // x = n ln 2 + r, with ln 2 in two parts so that the first product is exact.
  const F32x4 bounded = Min(Max(x, Splat(-88.0F)), Splat(89.0F));
  const I32x4 n = RoundToInt(bounded * 0x1.715476p0F);
  const F32x4 r = (bounded - (ToFloat(n) * 0x1.62e4p-1F)) - (ToFloat(n) * 0x1.7f7d1cp-20F);

  // The Taylor series of e^r, for |r| <= ln 2 / 2.
  F32x4 series = (r * (1.0F / 5040)) + (1.0F / 720);
  series = (series * r) + (1.0F / 120);
  series = (series * r) + (1.0F / 24);
  series = (series * r) + (1.0F / 6);
  series = (series * r) + 0.5F;
  series = ((series * (r * r)) + r) + 1.0F;

  const auto scaled = As<F32x4>(As<U32x4>(series) + (As<U32x4>(n) << 23));
  const F32x4 finite = Select(x < -87.3365F, F32x4{}, scaled);
  return Select(x <= 88.72283F, finite, x + std::numeric_limits<float>::infinity());
}

}  // namespace nextword
