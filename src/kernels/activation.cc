#include "kernels/activation.h"

#include "base/simd.h"
#include "kernels/quick_exp.h"

namespace nextword {

void Activate(Activation activation, float* x, int size) {
  // Both are x * sigmoid(a x + b x^3), because (1 + tanh(u)) / 2 = sigmoid(2 u).
  constexpr float kGeluSlope = 1.5957691216F;  // 2 sqrt(2 / pi)
  const F32x4 minus_a = Splat(activation == Activation::kGelu ? -kGeluSlope : -1);
  const F32x4 b = Splat(activation == Activation::kGelu ? kGeluSlope * 0.044715F : 0);
  const QuickExp exp;
  for (int i = 0; i < size; i += 4) {
    const F32x4 value = Load(x + i);
    Store(x + i, value / (1.0F + exp(value * (minus_a - (b * value * value)))));
  }
}

}  // namespace nextword
