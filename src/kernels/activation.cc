#include "kernels/activation.h"

#include <initializer_list>

#include "base/simd.h"
#include "kernels/quick_exp.h"

namespace nextword {
namespace {

// The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, 1964, which is within 7.5e-8.
void ExactGelu(float* x, int size) {
  constexpr float kPeakDensity = 0.39894228F;
  const QuickExp exp;
  for (int i = 0; i < size; i += 4) {
    const F32x4 value = Load(x + i);
    const F32x4 t = 1.0F / (1.0F + (0.2316419F * Abs(value)));
    F32x4 series{};
    for (const float factor : {1.330274429F, -1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F})
      series = (series + factor) * t;
    const F32x4 tail = kPeakDensity * exp(-0.5F * value * value) * series;
    Store(x + i, Max(value, F32x4{}) - (Abs(value) * tail));
  }
}

// x * sigmoid(-exponent(x))
void GateBySigmoid(float* x, int size, auto exponent) {
  const F32x4 one = LoopConstant(1.0F);
  const QuickExp exp;
  for (int i = 0; i < size; i += 4) Store(x + i, Load(x + i) / (one + exp(exponent(Load(x + i)))));
}

}  // namespace

void Activate(Activation activation, float* x, int size) {
  if (activation == Activation::kExactGelu) return ExactGelu(x, size);
  if (activation == Activation::kSilu) return GateBySigmoid(x, size, [](F32x4 value) { return -value; });
  // (1 + tanh(u)) / 2 = sigmoid(2 u).
  constexpr float kSlope = 1.5957691216F;  // 2 sqrt(2 / pi)
  const F32x4 minus_a = LoopConstant(-kSlope);
  const F32x4 b = LoopConstant(kSlope * 0.044715F);
  GateBySigmoid(x, size, [=](F32x4 value) { return value * (minus_a - (b * value * value)); });
}

}  // namespace nextword
