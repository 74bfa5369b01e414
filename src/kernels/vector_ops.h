// Work on arrays of floats. For arithmetic, their size must be a multiple of 4.
#pragma once

#include "base/simd.h"

namespace nextword {

inline float Dot(const float* a, const float* b, int size) {
  F32x4 sum{};
  for (int i = 0; i < size; i += 4) sum += Load(a + i) * Load(b + i);
  return Sum(sum);
}

inline void Scale(float* x, float factor, int size) {
  for (int i = 0; i < size; i += 4) Store(x + i, Load(x + i) * factor);
}

inline void Add(float* x, const float* term, int size) {
  for (int i = 0; i < size; i += 4) Store(x + i, Load(x + i) + Load(term + i));
}

inline void AddScaled(float* x, const float* term, float factor, int size) {
  for (int i = 0; i < size; i += 4) Store(x + i, Load(x + i) + (Load(term + i) * factor));
}

inline void MultiplyBy(float* x, const float* factors, int size) {
  for (int i = 0; i < size; i += 4) Store(x + i, Load(x + i) * Load(factors + i));
}

// Pool threads copy and clear heap memory with these two. memcpy and memset become bulk instructions, which
// in Safari 26.2 trap on any memory that another thread has added (WebKit bug 303387).
[[clang::no_builtin]] inline void CopyFloats(const float* from, int size, float* to) {
  int i = 0;
#pragma clang loop unroll(disable)
  for (; i + 4 <= size; i += 4) Store(to + i, Load(from + i));
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < size; ++i) to[i] = from[i];
}

[[clang::no_builtin]] inline void ClearFloats(float* x, int size) {
  const F32x4 zero = LoopConstant(0.0F);
  int i = 0;
#pragma clang loop unroll(disable)
  for (; i + 4 <= size; i += 4) Store(x + i, zero);
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < size; ++i) x[i] = 0;
}

}  // namespace nextword
