// Multiplies batches of activations by weight matrices. The bits of a result depend only on its row of
// weights, its token's activations and the precision: never on the batch, the threads or the build.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "absl/functional/function_ref.h"
#include "base/aligned_buffer.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "kernels/matrix.h"
#include "kernels/second_terms.h"

namespace nextword {

enum class Precision : uint8_t {
  kFast,  // Activations are rounded to 8 bits where they meet quantized weights.
  kF32,   // Weights are expanded to floats, and activations stay as they are.
};

// Of a matrix in planes, a tile gets its fine plane only if a coarse product is this near to the highest.
inline constexpr float kRefinedMargin = 12;

// Row r of `matrix` times token t goes to out[t * out_stride + r]. Nothing else is written.
struct Product {
  const Matrix* matrix;
  float* out;
  int out_stride;
};

class Matmul {
 public:
  // Works on `count` rows of a token's results, on the thread that has just made them.
  using Finish = absl::FunctionRef<void(int token, int first_row, int count)>;

  // Allocates all the scratch memory that Multiply needs. `pool` must outlive the result. `dot4` picks the
  // kernels, and changes only the speed.
  static absl::StatusOr<Matmul> Create(ThreadPool& pool, Precision precision, int max_columns, int max_tokens,
                                       bool dot4 = HasDot4());

  // `input` is [tokens][columns]. The matrices all have that many columns, and may differ in type and rows.
  // Products of one input are faster together than apart. With `finish`, the matrices have equally many rows,
  // and it gets each row once, when all the products have written it.
  void Multiply(std::span<const Product> products, const float* input, int tokens,
                const Finish* finish = nullptr);
  void Multiply(std::initializer_list<Product> products, const float* input, int tokens) {
    Multiply(std::span(products.begin(), products.size()), input, tokens);
  }

 private:
  // The part of a batch that goes through the weights together.
  struct Pass {
    const IntegerKernels* kernels;
    const float* input;
    int first_token;
    int tokens;

    float sum_factor() const { return kernels != nullptr ? kernels->sum_factor : 1; }
  };

  Matmul(ThreadPool& pool, Precision precision, bool dot4, int pass_tokens)
      : pool_(&pool), precision_(precision), dot4_(dot4), pass_tokens_(pass_tokens) {}

  // Null if `matrix` takes the float path.
  const IntegerKernels* KernelsFor(const Matrix& matrix) const;
  void Quantize(const Matrix& matrix, const Pass& pass);
  void MultiplyTile(const Matrix& matrix, int index, const Pass& pass, TileColumn* sums) const;
  void MultiplyBatch(const Matrix& matrix, const Tile& tile, const Pass& pass, TileColumn* sums) const;
  void MultiplyPass(std::span<const Product> products, const Pass& pass, const Finish* finish);
  void Refine(const Matrix& fine, const float* input, float* logits);

  ThreadPool* pool_;
  Precision precision_;
  bool dot4_;
  int pass_tokens_;
  AlignedBuffer<uint8_t> operands_;  // The rounded activations of one pass.
  SecondTerms second_terms_;
};

}  // namespace nextword
