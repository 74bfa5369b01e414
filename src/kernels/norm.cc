#include "kernels/norm.h"

#include <cmath>

#include "base/simd.h"
#include "kernels/vector_ops.h"

namespace nextword {

void RmsNorm(const float* x, const float* weight, int size, float epsilon, float* out) {
  const float scale = 1 / std::sqrt((Dot(x, x, size) / static_cast<float>(size)) + epsilon);
  for (int i = 0; i < size; i += 4) Store(out + i, Load(x + i) * scale * Load(weight + i));
}

void LayerNorm(const float* x, const float* weight, int size, float epsilon, float* out) {
  F32x4 sum{};
  for (int i = 0; i < size; i += 4) sum += Load(x + i);
  const float mean = Sum(sum) / static_cast<float>(size);
  for (int i = 0; i < size; i += 4) Store(out + i, Load(x + i) - mean);
  RmsNorm(out, weight, size, epsilon, out);
}

}  // namespace nextword
