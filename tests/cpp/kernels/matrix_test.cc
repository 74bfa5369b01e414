#include "kernels/matrix.h"

#include <array>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "base/half.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace nextword {
namespace {

using ::testing::HasSubstr;

struct Fixture {
  static constexpr int kValues = 1024;
  std::vector<uint8_t> stored;
  std::vector<float> values;
};

Fixture ReadFixture(const WeightFormat& format) {
  Fixture fixture{std::vector<uint8_t>(FileBytes(format.type, Fixture::kValues)),
                  std::vector<float>(Fixture::kValues)};
  const std::string path = absl::StrCat(NEXTWORD_FIXTURES, "/weight-types/", format.name, ".bin");
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return {};
  const bool complete = std::fread(fixture.stored.data(), fixture.stored.size(), 1, file) == 1 &&
                        std::fread(fixture.values.data(), Fixture::kValues * sizeof(float), 1, file) == 1;
  std::fclose(file);
  return complete ? fixture : Fixture{};
}

// The status of storing one block that is all zero but for a 16-bit field.
absl::Status SetBlock(WeightType type, int offset, uint16_t field) {
  std::vector<uint8_t> block(InfoOf(type).block_bytes);
  std::memcpy(&block[offset], &field, sizeof field);
  return Matrix::Create(type, 1, InfoOf(type).block_values)->SetRows(0, block);
}

TEST(Matrix, RowsEqualTheGgufPackagesDequantization) {
  constexpr int kColumns = 256;
  constexpr int kFixtureRows = Fixture::kValues / kColumns;
  for (const WeightFormat& format : AllFormats()) {
    SCOPED_TRACE(format.name);
    const Fixture fixture = ReadFixture(format);
    ASSERT_FALSE(fixture.values.empty());
    // These starts put the rows across the edges of quads and tiles.
    for (const int first : {0, 6, 14, 33}) {
      Matrix matrix = *Matrix::Create(format.type, 37, kColumns);
      ASSERT_TRUE(matrix.SetRows(first, fixture.stored).ok());
      std::vector<float> values(Fixture::kValues);
      for (int row = 0; row < kFixtureRows; ++row) matrix.ReadRow(first + row, &values[row * kColumns]);
      EXPECT_EQ(values, fixture.values);
    }
  }
}

TEST(Matrix, PlanesSumToEveryQuantExactly) {
  constexpr int kColumns = 256;
  std::vector<uint8_t> bytes;
  std::vector<float> expected;
  for (const float scale : {0.25F, -0x1.ffcp3F, 0x1p-24F, 0.0F}) {
    for (int quant = -128; quant < 128; ++quant) {
      const uint16_t half = FloatToHalf(scale);
      if (quant % 32 == 0)
        bytes.insert(bytes.end(), {static_cast<uint8_t>(half), static_cast<uint8_t>(half >> 8)});
      bytes.push_back(static_cast<uint8_t>(quant));
      expected.push_back(scale * static_cast<float>(quant));
    }
  }
  Matrix matrix = *Matrix::Describe(WeightType::kQ8_0, 4, kColumns);
  EXPECT_EQ(matrix.SplitIntoPlanes(), kTileRows * kColumns * 3 / 16);  // 4.5 + 5.5 bits, for 8.5
  ASSERT_TRUE(Matrix::Allocate({{&matrix}}, 1).ok());
  ASSERT_TRUE(matrix.SetRows(0, bytes).ok());
  std::vector<float> values(expected.size());
  for (int row = 0; row < matrix.rows(); ++row) matrix.ReadRow(row, &values[row * kColumns]);
  EXPECT_EQ(values, expected);
}

TEST(Matrix, WidensEveryFiniteHalf) {
  std::vector<uint16_t> halves;
  std::vector<float> expected;
  for (int bits = 0; bits <= 0xffff; ++bits) {
    if ((bits & 0x7c00) == 0x7c00) continue;
    halves.push_back(bits);
    expected.push_back(HalfToFloat(bits));
  }
  Matrix matrix = *Matrix::Create(WeightType::kF16, 1, static_cast<int>(halves.size()));
  ASSERT_TRUE(matrix.SetRows(0, {reinterpret_cast<const uint8_t*>(halves.data()), 2 * halves.size()}).ok());
  std::vector<float> values(halves.size());
  matrix.ReadRow(0, values.data());
  EXPECT_EQ(values, expected);
}

TEST(Matrix, CommonTypesTakeNoMoreMemoryThanInTheFile) {
  for (const WeightType type : {WeightType::kQ4_0, WeightType::kQ5_0, WeightType::kQ8_0, WeightType::kF16}) {
    EXPECT_EQ(Matrix::Create(type, 64, 576)->bytes(), FileBytes(type, uint64_t{64} * 576));
  }
}

TEST(Matrix, CommonKTypesTakeLittleMoreMemoryThanInTheFile) {
  for (const WeightType type : {WeightType::kQ4_K, WeightType::kQ5_K, WeightType::kQ6_K}) {
    if (FormatOf(type).layout->unit_bytes == 0) GTEST_SKIP() << "Plain SIMD keeps their scales as floats.";
    EXPECT_LE(Matrix::Create(type, 64, 512)->bytes(), FileBytes(type, uint64_t{64} * 512) * 106 / 100);
  }
}

TEST(Matrix, ThoseThatShareABufferKeepTheirOwnWeights) {
  constexpr std::array<std::pair<int, int>, 4> kShapes = {{{37, 45}, {3, 45}, {100, 70}, {17, 8}}};
  for (const int threads : {1, 2, 3, 16}) {
    std::array<Matrix, kShapes.size()> all;
    std::array<std::vector<float>, kShapes.size()> weights;
    // As in a split file, some are known only after the others have their memory and their weights.
    for (const size_t first : {0, 2}) {
      for (const size_t i : {first, first + 1})
        all[i] = *Matrix::Describe(WeightType::kF32, kShapes[i].first, kShapes[i].second);
      auto& [a, b, c, d] = all;
      ASSERT_TRUE(Matrix::Allocate({{&a, &b, &c}, {&d}}, threads).ok());
      for (const size_t i : {first, first + 1}) {
        weights[i].resize(static_cast<size_t>(all[i].rows()) * all[i].columns());
        std::iota(weights[i].begin(), weights[i].end(), static_cast<float>(10000 * i));
        const auto* bytes = reinterpret_cast<const uint8_t*>(weights[i].data());
        ASSERT_TRUE(all[i].SetRows(0, {bytes, weights[i].size() * sizeof(float)}).ok());
      }
    }
    for (size_t i = 0; i < all.size(); ++i) {
      std::vector<float> read(weights[i].size());
      for (int row = 0; row < all[i].rows(); ++row) all[i].ReadRow(row, &read[row * all[i].columns()]);
      EXPECT_EQ(read, weights[i]) << threads << " threads, matrix " << i;
    }
  }
}

TEST(Matrix, EachThreadsTilesFollowEachOther) {
  Matrix query = *Matrix::Describe(WeightType::kQ8_0, 3 * kTileRows, 32);
  Matrix key = *Matrix::Describe(WeightType::kQ8_0, kTileRows, 32);
  Matrix down = *Matrix::Describe(WeightType::kQ8_0, 2 * kTileRows, 32);
  ASSERT_TRUE(Matrix::Allocate({{&query, &key}, {&down}}, 2).ok());
  const uint8_t* next = query.tile(0).data;
  for (const Tile& tile :
       {query.tile(0), query.tile(1), down.tile(0), query.tile(2), key.tile(0), down.tile(1)}) {
    EXPECT_EQ(tile.data, next);
    next += FileBytes(WeightType::kQ8_0, uint64_t{kQuadRows} * 32);
  }

  // A thread reads ahead only within its own part.
  EXPECT_EQ(query.After(1, 0).start, down.tile(0).data);
  EXPECT_EQ(query.After(1, 0).bytes, FileBytes(WeightType::kQ8_0, uint64_t{kQuadRows} * 32));
  EXPECT_EQ(key.After(0, 1).start, down.tile(1).data);
  for (const Streams& none :
       {down.After(0, 0), down.After(1, 1), query.After(1, 1), key.After(0, 0), key.After(0, 2)})
    EXPECT_EQ(none.bytes, 0U);

  Matrix head = *Matrix::Describe(WeightType::kQ8_0, 4 * kTileRows, 32);
  ASSERT_TRUE(Matrix::Allocate({{&head}}, 2).ok());
  down.Precede(head);
  EXPECT_EQ(down.After(0, 0).start, head.tile(0).data);
  EXPECT_EQ(down.After(1, 1).start, head.tile(2).data);
  EXPECT_EQ(down.After(1, 1).stride, head.tile(2).quad_stride);
  EXPECT_EQ(down.After(1, 1).bytes, 2 * FileBytes(WeightType::kQ8_0, uint64_t{kQuadRows} * 32));
}

TEST(Matrix, RefusesWeightsThatAreNotFinite) {
  using enum WeightType;
  const std::vector<std::pair<WeightType, int>> fields = {
      {kF32, 2},    {kF16, 0},    {kBF16, 0},   {kQ4_0, 0},  {kQ4_1, 0},   {kQ4_1, 2}, {kQ5_0, 0},
      {kQ5_1, 2},   {kQ8_0, 0},   {kIQ4_NL, 0}, {kQ4_K, 0},  {kQ4_K, 2},   {kQ5_K, 0}, {kQ5_K, 2},
      {kQ6_K, 208}, {kIQ4_XS, 0}, {kQ2_K, 80},  {kQ2_K, 82}, {kQ3_K, 108},
  };
  for (const auto& [type, offset] : fields) {
    const uint16_t infinity = type == kF32 || type == kBF16 ? 0x7f80 : 0x7c00;
    EXPECT_THAT(SetBlock(type, offset, infinity).message(), HasSubstr("NaN or infinite"))
        << InfoOf(type).name;
    EXPECT_THAT(SetBlock(type, offset, 0xffff).message(), HasSubstr("NaN or infinite")) << InfoOf(type).name;
  }
}

TEST(Matrix, ThreadsSetEveryRowAndNameTheFirstThatIsDamaged) {
  constexpr int kRows = 50000;
  std::vector<float> weights(kRows);
  std::iota(weights.begin(), weights.end(), 0.0F);
  const std::span bytes(reinterpret_cast<const uint8_t*>(weights.data()), kRows * sizeof(float));
  ThreadPool pool(3);
  Matrix matrix = *Matrix::Create(WeightType::kF32, kRows, 1);
  ASSERT_TRUE(matrix.SetRows(0, bytes, &pool).ok());
  std::vector<float> read(kRows);
  for (int row = 0; row < kRows; ++row) matrix.ReadRow(row, &read[row]);
  EXPECT_EQ(read, weights);

  weights[1234] = weights[1700] = weights[49999] = NAN;
  EXPECT_THAT(matrix.SetRows(0, bytes, &pool).message(), HasSubstr("Row 1234 "));
}

TEST(Matrix, RefusesAScaleThatItCannotStore) {
  EXPECT_THAT(SetBlock(WeightType::kQ4_0, 0, FloatToHalf(-256)).message(), HasSubstr("256 or more"));
}

TEST(Matrix, RefusesImpossibleShapes) {
  EXPECT_THAT(Matrix::Create(WeightType::kQ4_K, 4, 576).status().message(), HasSubstr("multiple of 256"));
  EXPECT_FALSE(Matrix::Create(WeightType::kF32, 0, 32).ok());
  EXPECT_FALSE(Matrix::Create(WeightType::kF32, 4, -32).ok());
  EXPECT_TRUE(
      absl::IsResourceExhausted(Matrix::Create(WeightType::kF32, INT32_MAX, INT32_MAX - 40).status()));
}

TEST(Matrix, RefusesDataThatIsNotItsRows) {
  Matrix matrix = *Matrix::Create(WeightType::kF32, 2, 3);
  EXPECT_FALSE(matrix.SetRows(0, std::vector<uint8_t>(13)).ok());
  EXPECT_FALSE(matrix.SetRows(1, std::vector<uint8_t>(24)).ok());
  EXPECT_FALSE(matrix.SetRows(-1, std::vector<uint8_t>(12)).ok());
}

TEST(WeightType, IsFoundByIdOrNamedInTheError) {
  EXPECT_EQ(InfoOf(*WeightTypeFromId(14)).name, "Q6_K");
  EXPECT_THAT(WeightTypeFromId(21).status().message(), HasSubstr("IQ3_S is not supported"));
  EXPECT_THAT(WeightTypeFromId(258).status().message(), HasSubstr("258 is not supported"));
}

}  // namespace
}  // namespace nextword
