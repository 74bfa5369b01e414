// The kernels for quantized weights. For each row and token they compute, over the blocks in order,
//   sum += float(integer dot) * (weight scale * activation scale)
// Which loops are unrolled decides whether V8 spills registers: read src/kernels/README.md before changing
// one.
#pragma once

#include <array>
#include <cstddef>

#include "base/simd.h"
#include "kernels/tiles/dot.h"
#include "kernels/tiles/operand.h"
#include "kernels/tiles/tile.h"

namespace nextword {

template <typename Block, typename Dot>
class QuantKernels {
 public:
  using Operand = nextword::Operand<Block, Dot>;
  static_assert(sizeof(Operand) <= kMaxOperandBytes);

  // Below this, unpacking into memory costs more than it saves.
  static constexpr int kMinTokensForPairs =
      Block::kSpareBits > 0 || Block::kUneven || Dot::kGroupSteps == 2 ? 2 : 4;

  static void Quantize(const float* input, int blocks, int token, int tokens, void* operands) {
    auto* operand = static_cast<Operand*>(operands) + token;
    for (int block = 0; block < blocks; ++block)
      operand[block * tokens].Set(input + (block * Block::kColumns));
  }

  // Decode: each weight is unpacked, used once and forgotten.
  static void MultiplyOne(const Tile& whole, const void* operands, int token, int tokens, TileColumn* sums) {
    const Dot dot;
    const auto* operand = static_cast<const Operand*>(operands) + token;
    TileColumn sum{};
    for (Tile tile = whole; tile.blocks > 0; tile.Advance<Block>(), operand += tokens)
      AddBlock<1>(dot, Packed{dot, tile}, operand, &sum);
    sums[token] = sum;
  }

  // A token and a guess, or two texts: each weight is unpacked for both. Half a tile at a time leaves enough
  // registers.
  static void MultiplyTwo(const Tile& whole, const void* operands, TileColumn* sums) {
    const Dot dot;
    const auto* operand = static_cast<const Operand*>(operands);
    for (Tile tile = whole; tile.blocks > 0; tile.Advance<Block>(), operand += 2) {
      AddBlock<2, 0, 2>(dot, Packed{dot, tile}, operand, sums);
      AddBlock<2, 2, 4>(dot, Packed{dot, tile}, operand, sums);
    }
  }

  // Prefill: each block is unpacked once, and then meets the tokens two at a time.
  static void MultiplyPairs(const Tile& whole, const void* operands, int tokens, TileColumn* sums) {
    const Dot dot;
    const auto* operand = static_cast<const Operand*>(operands);
    for (Tile tile = whole; tile.blocks > 0; tile.Advance<Block>(), operand += tokens)
      AddToPairs(dot, Unpacked(Packed{dot, tile}), operand, tokens, sums);
  }

 private:
  using Cursor = Block::Cursor;
  static constexpr size_t kSteps = Block::kGroups * Dot::kGroupSteps;

  // A weight is scale * (quant - offset) + center.
  struct Factors {
    F32x4 scale;
    F32x4 center;
  };

  // Two sources of a block's weights. IntegerDots asks them for `kTurnSteps` steps in each turn of its loop,
  // in order.
  struct Packed {
    static constexpr int kTurnSteps = Dot::kGroupSteps;
    const Dot& dot;
    const Tile& tile;
    std::array<Cursor, kTileQuads> cursors = {Cursor(tile.At<Block>(0)), Cursor(tile.At<Block>(1)),
                                              Cursor(tile.At<Block>(2)), Cursor(tile.At<Block>(3))};

    std::array<U32x4, kTurnSteps> Weights(int quad, size_t turn) {
      const Group group = cursors[quad].Next(tile.At<Block>(quad), turn);
      std::array<U32x4, kTurnSteps> steps;
      for (int step = 0; step < kTurnSteps; ++step) steps[step] = dot.Weights(group, step);
      return steps;
    }
    Factors FactorsOf(int quad) const {
      const auto& scales = tile.At<Block>(quad).scales;
      const auto units = tile.UnitsAt<Block>(quad);
      const F32x4 scale = dot.Scale(scales, units);
      if constexpr (Block::Scales::kHasMin)
        return {scale, dot.Min(scales, units) + (scale * float{Block::kOffset})};
      return {scale, {}};
    }
  };

  struct Unpacked {
    static constexpr int kTurnSteps = 1;
    std::array<std::array<U32x4, kTileQuads>, kSteps> weights;
    TileColumn scales;
    TileColumn centers;

    [[gnu::always_inline]] explicit Unpacked(Packed packed) {
#pragma clang loop unroll(full)
      for (int quad = 0; quad < kTileQuads; ++quad) {
#pragma clang loop unroll(full)
        for (size_t group = 0; group < Block::kGroups; ++group) {
          const auto steps = packed.Weights(quad, group);
          for (size_t step = 0; step < steps.size(); ++step)
            weights[(group * steps.size()) + step][quad] = steps[step];
        }
        const Factors factors = packed.FactorsOf(quad);
        scales[quad] = factors.scale;
        if constexpr (Block::Scales::kHasMin) centers[quad] = factors.center;
      }
    }
    std::array<U32x4, 1> Weights(int quad, size_t turn) const { return {weights[turn][quad]}; }
    Factors FactorsOf(int quad) const {
      return {scales[quad], Block::Scales::kHasMin ? centers[quad] : F32x4{}};
    }
  };

  template <int Tokens>
  using Dots = std::array<std::array<typename Dot::Sum, kTileQuads>, Tokens>;

  template <int Tokens, int FirstQuad, int EndQuad, typename Source>
  [[gnu::always_inline]] static Dots<Tokens> IntegerDots(Source& source, const Operand* operands) {
    Dots<Tokens> dots;
    for (int t = 0; t < Tokens; ++t) dots[t].fill(As<typename Dot::Sum>(Splat(operands[t].start)));
#pragma clang loop unroll(disable)
    for (size_t turn = 0; turn < kSteps / Source::kTurnSteps; ++turn) {
      std::array<std::array<StepWords<Dot::kStepWords>, Source::kTurnSteps>, Tokens> words;
      for (int t = 0; t < Tokens; ++t) {
        const uint32_t* next = &operands[t].words[turn * Source::kTurnSteps * Dot::kStepWords];
        for (auto& step : words[t]) {
          for (U32x4& word : step) word = Splat(*next++);
        }
      }
#pragma clang loop unroll(full)
      for (int quad = FirstQuad; quad < EndQuad; ++quad) {
        const auto weights = source.Weights(quad, turn);
        for (int step = 0; step < Source::kTurnSteps; ++step) {
          for (int t = 0; t < Tokens; ++t)
            dots[t][quad] = Dot::Add(dots[t][quad], weights[step], words[t][step]);
        }
      }
    }
    return dots;
  }

  template <int Tokens, int FirstQuad = 0, int EndQuad = kTileQuads, typename Source>
  [[gnu::always_inline]] static void AddBlock(const Dot& dot, Source&& source, const Operand* operands,
                                              TileColumn* sums) {
    const Dots<Tokens> dots = IntegerDots<Tokens, FirstQuad, EndQuad>(source, operands);
    std::array<F32x4, Tokens> scales;
    std::array<F32x4, Tokens> totals;
    for (int t = 0; t < Tokens; ++t) {
      scales[t] = Splat(operands[t].scale);
      totals[t] = Splat(operands[t].total);
    }
    // Two quads are stored at once, which lets V8 widen the kernel to 256 bits.
#pragma clang loop unroll(full)
    for (int quad = FirstQuad; quad < EndQuad; quad += 2) {
      const std::array<Factors, 2> factors = {source.FactorsOf(quad), source.FactorsOf(quad + 1)};
      for (int t = 0; t < Tokens; ++t) {
        std::array<F32x4, 2> pair;
        for (int i = 0; i < 2; ++i) {
          F32x4 term = ToFloat(dot.Finish(dots[t][quad + i])) * (factors[i].scale * scales[t]);
          if constexpr (Block::Scales::kHasMin) term += factors[i].center * totals[t];
          pair[i] = sums[t][quad + i] + term;
        }
        for (int i = 0; i < 2; ++i) sums[t][quad + i] = pair[i];
      }
    }
  }

  // Inlined, it would keep the block's scales in registers that the sums need.
  [[gnu::noinline]] static void AddToPairs(const Dot& dot, const Unpacked& unpacked, const Operand* operands,
                                           int tokens, TileColumn* sums) {
#pragma clang loop unroll(disable)
    for (int token = 0; token < tokens; token += 2)
      AddBlock<2>(dot, unpacked, operands + token, sums + token);
  }
};

}  // namespace nextword
