#include "kernels/formats.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <type_traits>

#include "kernels/formats/floats.h"
#include "kernels/formats/iq4_nl.h"
#include "kernels/formats/iq4_xs.h"
#include "kernels/formats/q2_k.h"
#include "kernels/formats/q3_k.h"
#include "kernels/formats/q4_0.h"
#include "kernels/formats/q4_1.h"
#include "kernels/formats/q4_k.h"
#include "kernels/formats/q5_0.h"
#include "kernels/formats/q5_1.h"
#include "kernels/formats/q5_k.h"
#include "kernels/formats/q6_k.h"
#include "kernels/formats/q8_0.h"
#include "kernels/formats/q8_0_planes.h"
#include "kernels/tiles/float_block.h"
#include "kernels/tiles/quant_kernels.h"

#ifdef __wasm_relaxed_simd__
#include "kernels/tiles/relaxed_dot.h"
#endif

namespace nextword {
namespace {

template <typename Block>
void ExpandFloats(const Tile& whole, int block, TileColumn* out) {
  const Tile tile = whole.Only(block, sizeof(Block));
#pragma clang loop unroll(disable)
  for (int quad = 0; quad < kTileQuads; ++quad) tile.At<Block>(quad).Expand(quad, out);
}

template <typename Block>
void ExpandQuants(const Tile& whole, int block, TileColumn* out) {
  const Tile tile = whole.Only(block, sizeof(Block));
#pragma clang loop unroll(disable)
  for (int quad = 0; quad < kTileQuads; ++quad)
    tile.At<Block>(quad).Expand(tile.UnitsAt<Block>(quad), quad, out);
}

template <typename Block>
constexpr TileLayout kFloatLayout = {Block::kColumns, sizeof(Block), 0, ExpandFloats<Block>};

template <typename Block, typename Units = Block::Scales::Units>
constexpr int kUnitBytes = std::is_empty_v<Units> ? 0 : sizeof(Units);

// Each costs 300 bytes of the download, so only Q4_0 and Q5_0 have one, in the dot4 kernels.
template <typename Kernels>
constexpr decltype(IntegerKernels::multiply_two) kMultiplyTwo = nullptr;

#ifdef __wasm_relaxed_simd__
template <int Bits, typename Block>
constexpr auto kMultiplyTwo<QuantKernels<QuantBlock<Bits, 32, HalfScale>, Dot4<Block>>> =
    QuantKernels<Block, Dot4<Block>>::MultiplyTwo;
#endif

template <typename Block, template <typename> class UpToSixBits, template <typename> class EightBits,
          typename Kernels = QuantKernels<
              Block, std::conditional_t<Block::kBits == 8, EightBits<Block>, UpToSixBits<Block>>>>
constexpr IntegerKernels kKernels = {
    .quantize = Kernels::Quantize,
    .multiply_one = Kernels::MultiplyOne,
    .multiply_pairs = Kernels::MultiplyPairs,
    .multiply_two = kMultiplyTwo<Kernels>,
    .sum_factor = 1 / (Block::Scales::kShrink * Block::Scales::kLift),
    .min_tokens_for_pairs = Kernels::kMinTokensForPairs,
    .operand_block_bytes = sizeof(typename Kernels::Operand),
};

template <typename Block>
constexpr TileLayout kQuantLayout = {
    .block_columns = Block::kColumns,
    .block_bytes = sizeof(Block),
    .unit_bytes = kUnitBytes<Block>,
    .expand = ExpandQuants<Block>,
#ifdef __wasm_relaxed_simd__
    .portable = &kKernels<Block, RelaxedDot, WideDot>,
    .dot4 = &kKernels<Block, Dot4, WideDot4>,
#else
    .portable = &kKernels<Block, PlainDot, WideDot>,
    .dot4 = &kKernels<Block, PlainDot, WideDot>,
#endif
};

// A quantized format is a struct laid out as one block of a file, which decodes to `kParts` blocks of a tile.
template <typename Format>
WeightFault SetQuantRow(const uint8_t* source, int columns, int lane, uint8_t* quad) {
  static_assert(alignof(Format) == 1, "It is read where it lies, since pool threads must not use memcpy.");
  auto* block = reinterpret_cast<Format::Block*>(quad);
  [[maybe_unused]] auto* units = reinterpret_cast<Format::Block::Scales::Units*>(quad);
  for (const auto* end = block + (columns / Format::Block::kColumns); block != end;
       source += sizeof(Format)) {
    const auto& stored = *reinterpret_cast<const Format*>(source);
    if constexpr (kUnitBytes<typename Format::Block> > 0) (--units)->Set(lane, stored.Decode(0));
#pragma clang loop unroll(disable)
    for (int part = 0; part < Format::kParts; ++part, ++block) {
      const WeightFault fault = block->Set(lane, stored.Decode(part));
      if (fault != WeightFault::kNone) return fault;
    }
  }
  return WeightFault::kNone;
}

template <typename Format>
constexpr WeightFormat Quantized(WeightType type, std::string_view name) {
  using Block = Format::Block;
  return {{type, name, Block::kColumns * Format::kParts, sizeof(Format)},
          &kQuantLayout<Block>,
          SetQuantRow<Format>};
}

template <typename Format>
constexpr WeightFormat Unquantized(WeightType type, std::string_view name) {
  using Block = FloatBlock<Format>;
  return {{type, name, 1, sizeof(typename Format::Bits)}, &kFloatLayout<Block>, Block::SetRow};
}

constexpr std::array kFormats = {
    Unquantized<formats::F32>(WeightType::kF32, "F32"),
    Unquantized<formats::F16>(WeightType::kF16, "F16"),
    Unquantized<formats::BF16>(WeightType::kBF16, "BF16"),
    Quantized<formats::Q4_0>(WeightType::kQ4_0, "Q4_0"),
    Quantized<formats::Q4_1>(WeightType::kQ4_1, "Q4_1"),
    Quantized<formats::Q5_0>(WeightType::kQ5_0, "Q5_0"),
    Quantized<formats::Q5_1>(WeightType::kQ5_1, "Q5_1"),
    Quantized<formats::Q8_0>(WeightType::kQ8_0, "Q8_0"),
    Quantized<formats::IQ4_NL>(WeightType::kIQ4_NL, "IQ4_NL"),
    Quantized<formats::IQ4_XS>(WeightType::kIQ4_XS, "IQ4_XS"),
    Quantized<formats::Q2_K>(WeightType::kQ2_K, "Q2_K"),
    Quantized<formats::Q3_K>(WeightType::kQ3_K, "Q3_K"),
    Quantized<formats::Q4_K>(WeightType::kQ4_K, "Q4_K"),
    Quantized<formats::Q5_K>(WeightType::kQ5_K, "Q5_K"),
    Quantized<formats::Q6_K>(WeightType::kQ6_K, "Q6_K"),
};

constexpr auto kWeightTypes = [] {
  std::array<WeightTypeInfo, kFormats.size()> types{};
  std::ranges::copy(kFormats, types.begin());
  return types;
}();

constexpr WeightFormat kEmpty = kFormats[0];
constexpr WeightFormat kCoarsePlane = Quantized<formats::CoarseQ8_0>(WeightType::kQ8_0, "Q8_0");
constexpr WeightFormat kFinePlane = Quantized<formats::FineQ8_0>(WeightType::kQ8_0, "Q8_0");

}  // namespace

const WeightFormat& EmptyFormat() { return kEmpty; }

const WeightFormat& CoarsePlane() { return kCoarsePlane; }

const WeightFormat& FinePlane() { return kFinePlane; }

bool HasDot4() {
#ifdef __wasm_relaxed_simd__
  // Without such an instruction, engines sum pairs in 16 bits. These bytes, which no kernel uses, overflow
  // those sums whether the second four count as unsigned or as signed. One instruction gets either sum right.
  const int32_t sum = RelaxedDotI8(LoopConstant(0x80808080U), LoopConstant(0xffff8080U), I32x4{})[0];
  return sum == -128 * (255 + 255 + 128 + 128) || sum == -128 * (-1 - 1 - 128 - 128);
#else
  return false;
#endif
}

std::span<const WeightFormat> AllFormats() { return kFormats; }

std::span<const WeightTypeInfo> AllWeightTypes() { return kWeightTypes; }

const WeightFormat& FormatOf(WeightType type) {
  return *std::ranges::find(kFormats, type, &WeightFormat::type);
}

}  // namespace nextword
