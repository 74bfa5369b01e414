#include "base/simd.h"

#include <cmath>

#include "gtest/gtest.h"

namespace nextword {
namespace {

float ExpOf(float x) { return Exp(Splat(x))[0]; }

TEST(Exp, IsWithinAboutOneUnitInTheLastPlace) {
  for (int step = -873'000; step <= 887'000; step += 7) {
    const float x = static_cast<float>(step) / 10'000;
    const double exact = std::exp(double{x});
    ASSERT_NEAR(ExpOf(x), exact, 1.1 * std::ldexp(1.0, std::ilogb(exact) - 23)) << x;
  }
}

TEST(Exp, IsExactAtTheEdges) {
  EXPECT_EQ(ExpOf(0), 1);
  EXPECT_EQ(ExpOf(-88), 0);
  EXPECT_EQ(ExpOf(-1e30F), 0);
  EXPECT_EQ(ExpOf(-INFINITY), 0);
  EXPECT_EQ(ExpOf(89), INFINITY);
  EXPECT_EQ(ExpOf(INFINITY), INFINITY);
  EXPECT_TRUE(std::isnan(ExpOf(NAN)));
}

TEST(Simd, RoundsTiesToEven) {
  const I32x4 rounded = RoundToInt(F32x4{0.5F, 1.5F, -2.5F, -126.7F});
  EXPECT_FALSE(AnyTrue(rounded != I32x4{0, 2, -2, -127}));
}

TEST(Simd, NarrowingSaturates) {
  const I16x8 narrow = Narrow(I32x4{1, -2, 40'000, -40'000}, I32x4{5, 6, 7, 8});
  EXPECT_FALSE(AnyTrue(WidenLow(narrow) != I32x4{1, -2, 32'767, -32'768}));
  EXPECT_FALSE(AnyTrue(WidenHigh(narrow) != I32x4{5, 6, 7, 8}));
}

TEST(Simd, SumsPairsFirst) { EXPECT_EQ(Sum(F32x4{1, 1, 0x1p25F, -0x1p25F}), 2); }

}  // namespace
}  // namespace nextword
