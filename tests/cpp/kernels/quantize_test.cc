#include "kernels/quantize.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "base/half.h"
#include "base/simd.h"
#include "gtest/gtest.h"
#include "support/noise.h"

namespace nextword {
namespace {

using Floats = std::vector<float>;
using Bytes = std::vector<uint8_t>;

template <typename T>
absl::StatusOr<Bytes> Convert(const std::vector<T>& values, WeightType from, WeightType to, int threads = 1) {
  ThreadPool pool(threads);
  Bytes bytes(values.size() * sizeof(T));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return Requantize(bytes, from, to, pool);
}

// Bell-shaped with heavy tails, as real weights are.
Floats RandomWeights(int count) {
  Noise noise(1);
  Floats weights(count);
  for (float& weight : weights) {
    const Floats draws = noise.Floats(4, 1);
    weight = (draws[0] + draws[1] + draws[2]) / (4 + (3 * draws[3]));
  }
  return weights;
}

struct Format {
  WeightType type;
  float lowest;
  float highest;
};

class QuantizeTest : public testing::TestWithParam<Format> {
 protected:
  // Decodes as ggml's description of each format says.
  static Floats RoundTrip(const Floats& weights) {
    const WeightType type = GetParam().type;
    const Bytes bytes = Convert(weights, WeightType::kF32, type).value();
    Floats decoded;
    for (size_t at = 0; at < bytes.size(); at += InfoOf(type).block_bytes) {
      const uint8_t* block = &bytes[at];
      const uint8_t* nibbles = block + InfoOf(type).block_bytes - 16;
      for (int i = 0; i < 32; ++i) {
        int quant = (nibbles[i % 16] >> (i / 16 * 4)) & 15;
        if (type == WeightType::kQ4_0) quant -= 8;
        if (type == WeightType::kQ5_0) quant += (((block[2 + (i / 8)] >> (i % 8)) & 1) * 16) - 16;
        if (type == WeightType::kQ8_0) quant = block[2 + i] - (block[2 + i] / 128 * 256);
        decoded.push_back(static_cast<float>(quant) * HalfToFloat(LoadAs<uint16_t>(block)));
      }
    }
    return decoded;
  }

  // llama-quantize's method: each block's largest weight becomes the lowest integer.
  static Floats RoundToLargest(Floats weights) {
    for (auto block = weights.begin(); block != weights.end(); block += 32) {
      const float largest = *std::ranges::max_element(block, block + 32, {}, fabsf);
      const float scale = largest / GetParam().lowest;
      for (float& weight : std::span(block, 32)) {
        weight = std::min(std::round(weight / scale), GetParam().highest) * HalfToFloat(FloatToHalf(scale));
      }
    }
    return weights;
  }
};

float SquaredError(const Floats& a, const Floats& b) {
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

TEST_P(QuantizeTest, KeepsWeightsThatLieOnTheGrid) {
  Floats weights;
  const auto span = static_cast<int>(GetParam().highest - GetParam().lowest) + 1;
  for (const float scale : {0.25F, -3.0F, 0x1p-20F, 0.0F}) {
    for (int i = 0; i < 32; ++i) {
      weights.push_back(scale * (GetParam().lowest + static_cast<float>(i * 7 % span)));
    }
  }
  EXPECT_EQ(RoundTrip(weights), weights);
}

TEST_P(QuantizeTest, HasLessErrorThanScalingByTheLargestWeight) {
  const Floats weights = RandomWeights(32 * 500);
  EXPECT_LT(SquaredError(weights, RoundTrip(weights)), 0.95 * SquaredError(weights, RoundToLargest(weights)));
}

TEST_P(QuantizeTest, TurnsVanishingWeightsIntoZeros) {
  for (const float tiny : {1e-20F, 2e-38F, -1e-44F}) EXPECT_EQ(RoundTrip(Floats(32, tiny)), Floats(32));
}

TEST_P(QuantizeTest, DoesNotDependOnThreads) {
  const Floats weights = RandomWeights(32 * 500);
  EXPECT_EQ(Convert(weights, WeightType::kF32, GetParam().type, 3).value(),
            Convert(weights, WeightType::kF32, GetParam().type, 1).value());
}

TEST_P(QuantizeTest, RefusesHugeWeightsAndPartBlocks) {
  const WeightType type = GetParam().type;
  EXPECT_TRUE(absl::IsUnimplemented(Convert(Floats(32, 3e38F), WeightType::kF32, type).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Convert(Floats(33), WeightType::kF32, type).status()));
}

INSTANTIATE_TEST_SUITE_P(Formats, QuantizeTest,
                         testing::Values(Format{WeightType::kQ4_0, -8, 7}, Format{WeightType::kQ5_0, -16, 15},
                                         Format{WeightType::kQ8_0, -127, 127}));

TEST(RequantizeTest, ConvertsBetweenFloatTypesAtAnyLength) {
  const std::vector<uint16_t> bfloats = {0x3f80, 0xc020, 0x0000};  // 1, -2.5, 0
  EXPECT_EQ(Convert(bfloats, WeightType::kBF16, WeightType::kF16).value(), (Bytes{0, 0x3c, 0, 0xc1, 0, 0}));
  EXPECT_EQ(Convert(bfloats, WeightType::kBF16, WeightType::kBF16).value(),
            (Bytes{0x80, 0x3f, 0x20, 0xc0, 0, 0}));
  EXPECT_EQ(Convert(std::vector<uint16_t>{0xc100}, WeightType::kF16, WeightType::kF32).value(),
            (Bytes{0, 0, 0x20, 0xc0}));
  EXPECT_TRUE(absl::IsUnimplemented(Convert(Floats{7e4F}, WeightType::kF32, WeightType::kF16).status()));
}

TEST(RequantizeTest, RefusesWeightsThatAreNotFinite) {
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity()}) {
    for (const WeightType to : {WeightType::kF32, WeightType::kF16, WeightType::kQ4_0}) {
      Floats weights(64, 1);
      weights[45] = bad;
      EXPECT_TRUE(absl::IsDataLoss(Convert(weights, WeightType::kF32, to).status()));
    }
  }
}

TEST(RequantizeTest, RefusesTypesThatItCannotReadOrWrite) {
  EXPECT_TRUE(absl::IsUnimplemented(Convert(Floats(256), WeightType::kF32, WeightType::kQ4_K).status()));
  EXPECT_TRUE(absl::IsUnimplemented(Convert(Bytes(34), WeightType::kQ8_0, WeightType::kQ4_0).status()));
}

}  // namespace
}  // namespace nextword
