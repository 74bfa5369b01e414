// How weights lie in memory (src/kernels/README.md).
//
// A quad is four rows, interleaved so that each 32-bit lane of a vector belongs to one row. It is stored as a
// run of blocks, each covering 16 or 32 columns. A tile is four quads, and is the unit of work.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/simd.h"

namespace nextword {

inline constexpr int kQuadRows = 4;
inline constexpr int kTileQuads = 4;
inline constexpr int kTileRows = kQuadRows * kTileQuads;
inline constexpr int kMinBlockColumns = 16;
inline constexpr int kMaxBlockColumns = 32;
inline constexpr int kUnitColumns = 256;     // The scales of so many may share a unit.
inline constexpr int kMaxOperandBytes = 76;  // of one block of activations, once they are rounded

constexpr int CeilDiv(int count, int size) { return (count / size) + (count % size > 0 ? 1 : 0); }

// The quads of a tile lie far apart, because processors fetch four streams faster than one.
struct Tile {
  const uint8_t* data;
  size_t quad_stride;
  int blocks;
  unsigned dropped = 0;  // The blocks before `data`.

  template <typename Block>
  const Block& At(int quad) const {
    return *reinterpret_cast<const Block*>(data + (quad * quad_stride));
  }

  // What that block's scales count in. The units lie before a quad's blocks, the first one nearest.
  template <typename Block>
  auto UnitsAt(int quad) const {
    using Units = Block::Scales::Units;
    if constexpr (std::is_empty_v<Units>) {
      return Units();
    } else {
      const auto* start = reinterpret_cast<const Units*>(&At<Block>(quad) - dropped);
      return *(start - 1 - (dropped / (kUnitColumns / Block::kColumns)));
    }
  }

  // Drops the first block of each quad.
  template <typename Block>
  void Advance() {
    data += sizeof(Block);
    --blocks;
    ++dropped;
  }

  Tile Only(int block, int block_bytes) const {
    return {data + (block * block_bytes), quad_stride, 1, dropped + block};
  }
};

// A float for each row of a tile.
using TileColumn = std::array<F32x4, kTileQuads>;

// Why a file's weights cannot be stored.
enum class WeightFault : uint8_t { kNone, kNotFinite, kScaleTooLarge };

// The code that multiplies one kind of quantized block.
struct IntegerKernels {
  // Rounds one token's activations to 8 bits, into [block][token] of `operands`.
  void (*quantize)(const float* input, int blocks, int token, int tokens, void* operands);
  // Sets sums[token] to the tile's product with that token.
  void (*multiply_one)(const Tile& tile, const void* operands, int token, int tokens, TileColumn* sums);
  // Adds the tile's product with each of an even number of tokens to sums[token].
  void (*multiply_pairs)(const Tile& tile, const void* operands, int tokens, TileColumn* sums);
  // The same for just two tokens. It may be null.
  void (*multiply_two)(const Tile& tile, const void* operands, TileColumn* sums);
  float sum_factor;  // The power of two by which their sums have yet to be multiplied.
  int min_tokens_for_pairs;
  int operand_block_bytes;
};

// One kind of block, and the code that works on it.
struct TileLayout {
  int block_columns;
  int block_bytes;
  int unit_bytes;  // for each kUnitColumns of a quad

  // Writes the `block_columns` columns of one block of the tile as floats.
  void (*expand)(const Tile& tile, int block, TileColumn* out);

  // For quantized weights only. Both give the same bits.
  const IntegerKernels* portable = nullptr;
  const IntegerKernels* dot4 = nullptr;  // Faster if HasDot4(), and otherwise slower.
};

}  // namespace nextword
