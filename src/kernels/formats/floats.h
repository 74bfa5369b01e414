// F32, F16 and BF16. Each `Widen` turns four finite values into floats.
#pragma once

#include <cstdint>

#include "base/simd.h"

namespace nextword::formats {

struct F32 {
  using Bits = uint32_t;
  static constexpr Bits kExponent = 0x7f800000;

  static F32x4 Widen(const Bits* values) { return LoadAs<F32x4>(values); }
};

struct BF16 {
  using Bits = uint16_t;
  static constexpr Bits kExponent = 0x7f80;

  static F32x4 Widen(const Bits* values) { return As<F32x4>(LoadSignExtended(values) << 16); }
};

class F16 {
 public:
  using Bits = uint16_t;
  static constexpr Bits kExponent = 0x7c00;

  F32x4 Widen(const Bits* values) const {
    const U32x4 bits = LoadSignExtended(values) << 13;
    const auto normal = As<F32x4>((bits & magnitude_) + bias_);
    // A subnormal has no leading one. Taking it off gives a smaller number for subnormals only.
    const F32x4 subnormal = (normal + normal) - leading_one_;
    return As<F32x4>(As<U32x4>(Min(normal, subnormal)) | (bits & sign_));
  }

 private:
  U32x4 sign_ = LoopConstant(0x80000000U);
  U32x4 magnitude_ = LoopConstant(0x7fffU << 13);
  U32x4 bias_ = LoopConstant((127U - 15) << 23);
  F32x4 leading_one_ = LoopConstant(0x1p-14F);
};

}  // namespace nextword::formats
