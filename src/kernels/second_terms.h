// A few activations of some models are a hundred times the rest. Rounded to 8 bits beside one of those, the
// others of its block are all but lost. Such a block is "hot", and what its rounding missed is rounded and
// multiplied once more (src/kernels/README.md).
#pragma once

#include <array>
#include <cstdint>

#include "base/aligned_buffer.h"
#include "base/status.h"
#include "kernels/matrix.h"

namespace nextword {

class SecondTerms {
 public:
  absl::Status Allocate(int max_columns, int tokens);

  // Finds the hot blocks of a token's activations, once `kernels` have rounded them for this matrix into
  // [block][token] of `operands`.
  void Find(const Matrix& matrix, const IntegerKernels& kernels, const float* input, int token, int tokens,
            const uint8_t* operands);

  // Adds their products with a tile of a matrix of that layout, in the order of the blocks.
  [[gnu::always_inline]] void Add(const Matrix& matrix, const IntegerKernels& kernels, const Tile& tile,
                                  int token, TileColumn& sums) const {
    for (const Term* term = &terms_.data()[token * stride_]; term->block != kEnd; ++term) {
      const Tile block = tile.Only(term->block, matrix.layout().block_bytes);
      TileColumn products;
      kernels.multiply_one(block, term->operand.data(), 0, 1, &products);
      for (int quad = 0; quad < kTileQuads; ++quad) sums[quad] += products[quad];
    }
  }

 private:
  static constexpr int kEnd = -1;

  struct Term {
    int block;
    std::array<uint8_t, kMaxOperandBytes> operand;
  };

  AlignedBuffer<Term> terms_;  // For each token, a list that ends with kEnd.
  int stride_ = 0;
};

}  // namespace nextword
