// Norms, activations and RoPE against their textbook formulas in double precision.
#include <cmath>
#include <numbers>
#include <vector>

#include "gtest/gtest.h"
#include "kernels/activation.h"
#include "kernels/norm.h"
#include "kernels/quick_exp.h"
#include "kernels/rope.h"
#include "support/noise.h"

namespace nextword {
namespace {

std::vector<double> Normalized(const std::vector<float>& x, bool centred, double epsilon) {
  const auto size = static_cast<double>(x.size());
  double mean = 0;
  double variance = 0;
  for (const float value : x) mean += centred ? value / size : 0;
  for (const float value : x) variance += (value - mean) * (value - mean) / size;
  std::vector<double> result(x.begin(), x.end());
  for (double& value : result) value = (value - mean) / std::sqrt(variance + epsilon);
  return result;
}

TEST(NormTest, MatchesTheFormulasInPlace) {
  Noise noise(1);
  for (const int size : {4, 36, 576}) {
    for (const bool centred : {false, true}) {
      std::vector<float> x = noise.Floats(size, 0.1F);
      for (float& value : x) value += 0.2F;
      const std::vector<float> weight = noise.Floats(size, 2);
      const std::vector<double> expected = Normalized(x, centred, 1e-3);
      (centred ? LayerNorm : RmsNorm)(x.data(), weight.data(), size, 1e-3F, x.data());
      for (int i = 0; i < size; ++i)
        EXPECT_NEAR(x[i], expected[i] * weight[i], 5e-6) << size << " " << centred;
    }
  }
}

TEST(QuickExpTest, KeepsToItsStatedErrorAndRange) {
  const QuickExp exp;
  for (const float x : Noise(4).Floats(20000, 44)) {
    ASSERT_NEAR(exp(Splat(x))[0] / std::exp(double{x}), 1, (2 + std::abs(x)) * 1e-7) << x;
  }
  const F32x4 extremes = exp(F32x4{0, -INFINITY, INFINITY, NAN});
  EXPECT_EQ(extremes[0], 1);
  EXPECT_EQ(extremes[1], 0x1p-64F);
  EXPECT_EQ(extremes[2], 0x1p126F);
  EXPECT_TRUE(std::isnan(extremes[3]));
}

TEST(QuickExpTest, HasShorterWaysForNegativeNumbers) {
  const QuickExp exp;
  for (const float noise : Noise(5).Floats(20000, 44)) {
    const F32x4 x = Splat(-std::abs(noise));
    ASSERT_EQ(exp.OfNegative(x)[0], exp(x)[0]) << x[0];
    ASSERT_NEAR(exp.RoughlyOfNegative(x)[0] / std::exp(double{x[0]}), 1, 1.1e-4) << x[0];
  }
  const F32x4 extremes = exp.RoughlyOfNegative(F32x4{0, -INFINITY, NAN});
  EXPECT_EQ(extremes[0], 1);
  EXPECT_EQ(extremes[1], 0x1p-64F);
  EXPECT_TRUE(std::isnan(extremes[2]));
}

TEST(ActivationTest, MatchesTheFormulasAlsoAtExtremes) {
  std::vector<float> input = Noise(2).Floats(400, 12);
  input.insert(input.end(), {0.0F, 1e-20F, 90.0F, -90.0F, 1e6F, -1e6F, 1e30F, -1e30F});
  std::vector<float> silu = input;
  std::vector<float> gelu = input;
  std::vector<float> exact_gelu = input;
  Activate(Activation::kExactGelu, exact_gelu.data(), static_cast<int>(input.size()));
  Activate(Activation::kSilu, silu.data(), static_cast<int>(input.size()));
  Activate(Activation::kGelu, gelu.data(), static_cast<int>(input.size()));
  for (size_t i = 0; i < input.size(); ++i) {
    const double x = input[i];
    const double tolerance = 3e-7 * std::max(1.0, x);
    EXPECT_NEAR(silu[i], x / (1 + std::exp(-x)), tolerance) << x;
    const double inner = std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x));
    EXPECT_NEAR(gelu[i], x / 2 * (1 + std::tanh(inner)), tolerance) << x;
    EXPECT_NEAR(exact_gelu[i], x / 2 * std::erfc(-x / std::numbers::sqrt2), tolerance) << x;
  }
}

TEST(RopeTest, TurnsEachPairByItsAngle) {
  constexpr int kSize = 22;  // Eight pairs go four at a time, and three alone.
  constexpr int kPosition = 77;
  const std::vector<float> stretches = {1, 1, 1, 1, 1.5F, 2, 3, 8, 8, 8, 8};
  const std::vector<float> before = Noise(3).Floats(kSize + 2, 1);
  for (const RopePairs pairs : {RopePairs::kAdjacent, RopePairs::kHalves}) {
    const Rope rope(pairs, kSize, 500, 4, stretches);
    std::vector<float> turn(kSize);
    std::vector<float> head = before;
    rope.ComputeTurn(kPosition, turn.data());
    rope.Rotate(turn.data(), head.data());
    for (int i = 0; i < kSize / 2; ++i) {
      const int x = pairs == RopePairs::kAdjacent ? 2 * i : i;
      const int y = pairs == RopePairs::kAdjacent ? x + 1 : x + (kSize / 2);
      const double angle = kPosition * std::pow(500, -2.0 * i / kSize) / 4 / stretches[i];
      EXPECT_NEAR(head[x], (before[x] * std::cos(angle)) - (before[y] * std::sin(angle)), 5e-6);
      EXPECT_NEAR(head[y], (before[x] * std::sin(angle)) + (before[y] * std::cos(angle)), 5e-6);
    }
    for (const int i : {kSize, kSize + 1}) EXPECT_EQ(head[i], before[i]);
  }
}

}  // namespace
}  // namespace nextword
