#include "base/half.h"

#include <cmath>

#include "gtest/gtest.h"

namespace nextword {
namespace {

// The definition in IEEE 754, for a positive half.
float ValueOf(int half) {
  const int exponent = half >> 10;
  const auto fraction = static_cast<float>(half & 1023);
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
}

TEST(Half, WidensAndNarrowsEveryFiniteValue) {
  for (int half = 0; half < 0x7c00; ++half) {
    ASSERT_EQ(HalfToFloat(half), ValueOf(half));
    ASSERT_EQ(HalfToFloat(half | 0x8000), -ValueOf(half));
    ASSERT_EQ(FloatToHalf(-ValueOf(half)), half | 0x8000);
  }
}

TEST(Half, RoundsToNearestEven) {
  for (int half = 0; half < 0x7c00; ++half) {
    const float tie = (ValueOf(half) + ValueOf(half + 1)) / 2;
    ASSERT_EQ(FloatToHalf(std::nextafter(tie, 0.0F)), half);
    ASSERT_EQ(FloatToHalf(tie), half + (half % 2));
    ASSERT_EQ(FloatToHalf(std::nextafter(tie, INFINITY)), half + 1);
  }
}

TEST(Half, KeepsInfinityAndNan) {
  EXPECT_EQ(HalfToFloat(FloatToHalf(-1e9F)), -INFINITY);
  EXPECT_TRUE(std::isnan(HalfToFloat(FloatToHalf(NAN))));
  EXPECT_TRUE(std::isnan(Bfloat16ToFloat(FloatToBfloat16(NAN))));
}

TEST(Bfloat16, RoundsToNearestEven) {
  EXPECT_EQ(Bfloat16ToFloat(FloatToBfloat16(257)), 256);
  EXPECT_EQ(Bfloat16ToFloat(FloatToBfloat16(257.5F)), 258);
  EXPECT_EQ(Bfloat16ToFloat(FloatToBfloat16(-259)), -260);
}

}  // namespace
}  // namespace nextword
