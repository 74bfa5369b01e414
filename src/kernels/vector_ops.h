// Arithmetic on arrays of floats whose size is a multiple of 4.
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

}  // namespace nextword
