#pragma once

#include <cstdint>

#include "base/simd.h"

namespace nextword {

// e^x for inner loops, several times faster than Exp. Make one before the loop: it keeps its constants in
// registers. The relative error is about (2 + |x|) * 1e-7, and e^0 is exactly 1. Results stay between
// 2^-64 and 2^126, so that products of them do not become slow subnormals. NaN stays NaN.
class QuickExp {
 public:
  F32x4 operator()(F32x4 x) const { return Fine(Min(Power(x), highest_)); }

  // The same, for an x that is known to be at most 0.
  F32x4 OfNegative(F32x4 x) const { return Fine(Power(x)); }

  // The same again, to a relative error of 1.1e-4, for results that are rounded to integers anyway.
  F32x4 RoughlyOfNegative(F32x4 x) const {
    const auto [two_to_n, r] = Split(Power(x));
    return (one_ + (r * rough1_) + (r * r * (rough2_ + (r * rough3_)))) * two_to_n;
  }

 private:
  // 2^power = 2^n * 2^r, for a whole n and |r| <= 1/2.
  struct Parts {
    F32x4 two_to_n;
    F32x4 r;
  };

  F32x4 Power(F32x4 x) const { return Max(x * log2_e_, lowest_); }

  Parts Split(F32x4 power) const {
    const F32x4 shifted = power + shifter_;
    return {As<F32x4>(As<U32x4>(shifted) << 23), power - (shifted - shifter_)};
  }

  F32x4 Fine(F32x4 power) const {
    const auto [two_to_n, r] = Split(power);
    const F32x4 square = r * r;
    const F32x4 series = c1_ + (c2_ * r) + (square * (c3_ + (c4_ * r) + (c5_ * square)));
    return two_to_n + (series * r * two_to_n);
  }

  F32x4 log2_e_ = LoopConstant(0x1.715476p0F);
  F32x4 lowest_ = LoopConstant(-64.0F);
  F32x4 highest_ = LoopConstant(126.0F);
  F32x4 shifter_ =
      LoopConstant(0x1.8p23F + 127);  // Adding it leaves n, biased as an exponent, in the low bits.

  // The polynomial 1 + c1 r + ... + c5 r^5 with the least relative error to 2^r.
  F32x4 c1_ = LoopConstant(0.693147F);  // NOLINT(modernize-use-std-numbers): near ln 2, but fitted.
  F32x4 c2_ = LoopConstant(0.24022242F);
  F32x4 c3_ = LoopConstant(0.055507336F);
  F32x4 c4_ = LoopConstant(0.009671513F);
  F32x4 c5_ = LoopConstant(0.0013264727F);

  // Likewise of the third degree.
  F32x4 one_ = LoopConstant(1.0F);
  F32x4 rough1_ = LoopConstant(0.69328295F);  // NOLINT(modernize-use-std-numbers)
  F32x4 rough2_ = LoopConstant(0.24221126F);
  F32x4 rough3_ = LoopConstant(0.05500905F);
};

}  // namespace nextword
