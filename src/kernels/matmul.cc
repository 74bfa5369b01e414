#include "kernels/matmul.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "base/simd.h"
#include "kernels/formats.h"

namespace nextword {
namespace {

// Larger batches run in several passes, so that a pass's activations and sums stay in the cache.
constexpr int kMaxPassTokens = 64;

// Rounding fewer tokens than this takes less time than sharing the work out.
constexpr int kMinTokensToShare = 8;

// The prefill kernel takes tokens in pairs. Repeating an odd last one is cheaper than a kernel of its own.
int PaddedTokens(int tokens) { return tokens == 1 ? 1 : tokens + (tokens % 2); }

// The float path. Each block is summed column by column, and then added to the row's sum.
[[gnu::noinline]] void AddBlockProducts(const TileColumn* weights, const float* input, int count,
                                        TileColumn& sums) {
  TileColumn block_sums{};
#pragma clang loop unroll(disable)
  for (const float* end = input + count; input != end; ++input, ++weights) {
#pragma clang loop unroll(full)
    for (int quad = 0; quad < kTileQuads; ++quad) block_sums[quad] += (*weights)[quad] * *input;
  }
#pragma clang loop unroll(full)
  for (int quad = 0; quad < kTileQuads; ++quad) sums[quad] += block_sums[quad];
}

void MultiplyFloats(const Matrix& matrix, const Tile& tile, const float* input, int tokens,
                    TileColumn* sums) {
  const int width = matrix.layout().block_columns;
  std::array<TileColumn, kMaxBlockColumns> weights;
  for (int block = 0; block < tile.blocks; ++block, input += width) {
    matrix.layout().expand(tile, block, weights.data());
    const int count = std::min(width, matrix.columns() - (block * width));
    for (int token = 0; token < tokens; ++token) {
      AddBlockProducts(weights.data(), input + (token * matrix.columns()), count, sums[token]);
    }
  }
}

// With a zero that the compiler can see, each token's sums would cost a call out of WebAssembly.
void Clear(std::span<TileColumn> sums) {
  const F32x4 zero = LoopConstant(0.0F);
  for (TileColumn& column : sums) {
#pragma clang loop unroll(full)
    for (F32x4& sum : column) sum = zero;
  }
}

// `rows` are those that the matrix has from this tile on.
[[gnu::always_inline]] inline void WriteSums(const TileColumn& sums, float factor, int rows, float* out) {
  if (rows >= kTileRows) {
#pragma clang loop unroll(full)
    for (int quad = 0; quad < kTileQuads; ++quad) Store(out + (quad * kQuadRows), sums[quad] * factor);
    return;
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (int row = 0; row < rows; ++row) out[row] = reinterpret_cast<const float*>(&sums)[row] * factor;
}

// NaN is passed over.
float Highest(const float* x, int count) {
  TileColumn peaks;
  peaks.fill(Splat(-std::numeric_limits<float>::infinity()));
  int i = 0;
#pragma clang loop unroll(disable)
  for (; i + kTileRows <= count; i += kTileRows) {
    for (int quad = 0; quad < kTileQuads; ++quad)
      peaks[quad] = Max(peaks[quad], Load(x + i + (quad * kQuadRows)));
  }
  float highest = Max(Max(Max(peaks[0], peaks[1]), Max(peaks[2], peaks[3])));
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < count; ++i) highest = std::max(highest, x[i]);
  return highest;
}

}  // namespace

absl::StatusOr<Matmul> Matmul::Create(ThreadPool& pool, Precision precision, int max_columns, int max_tokens,
                                      bool dot4) {
  const int pass_tokens = std::clamp(max_tokens, 1, kMaxPassTokens);
  uint64_t token_bytes = 0;
  for (const WeightFormat& format : AllFormats()) {
    const IntegerKernels* kernels = dot4 ? format.layout->dot4 : format.layout->portable;
    const uint64_t blocks = CeilDiv(max_columns, format.layout->block_columns);
    if (kernels != nullptr) token_bytes = std::max(token_bytes, blocks * kernels->operand_block_bytes);
  }
  Matmul matmul(pool, precision, dot4, pass_tokens);
  ASSIGN_OR_RETURN(matmul.operands_, AlignedBuffer<uint8_t>::Create(token_bytes * PaddedTokens(pass_tokens)));
  RETURN_IF_ERROR(matmul.second_terms_.Allocate(max_columns, pass_tokens));
  return matmul;
}

void Matmul::Multiply(std::span<const Product> products, const float* input, int tokens,
                      const Finish* finish) {
  while (!products.empty()) {
    // Neighbours that want their activations in the same form run together.
    const IntegerKernels* kernels = KernelsFor(*products[0].matrix);
    size_t count = 1;
    while (count < products.size() && KernelsFor(*products[count].matrix) == kernels) ++count;
    for (int first = 0; first < tokens; first += pass_tokens_) {
      const float* pass_input = input + (static_cast<size_t>(first) * products[0].matrix->columns());
      MultiplyPass(products.first(count),
                   {kernels, pass_input, first, std::min(pass_tokens_, tokens - first)},
                   count == products.size() ? finish : nullptr);
    }
    for (const auto& [matrix, out, out_stride] : products.first(count)) {
      for (size_t token = 0; matrix->fine() != nullptr && std::cmp_less(token, tokens); ++token)
        Refine(*matrix->fine(), input + (token * matrix->columns()), out + (token * out_stride));
    }
    products = products.subspan(count);
  }
}

const IntegerKernels* Matmul::KernelsFor(const Matrix& matrix) const {
  if (precision_ == Precision::kF32) return nullptr;
  return dot4_ ? matrix.layout().dot4 : matrix.layout().portable;
}

void Matmul::Quantize(const Matrix& matrix, const Pass& pass) {
  const int padded = PaddedTokens(pass.tokens);
  const auto quantize = [&](int begin, int end, int /*thread*/) {
    for (int token = begin; token < end; ++token) {
      const float* values = pass.input + (std::min(token, pass.tokens - 1) * matrix.columns());
      pass.kernels->quantize(values, matrix.blocks(), token, padded, operands_.data());
      if (token < pass.tokens)
        second_terms_.Find(matrix, *pass.kernels, values, token, padded, operands_.data());
    }
  };
  if (padded < kMinTokensToShare) {
    quantize(0, padded, 0);
  } else {
    pool_->ParallelFor(padded, quantize);
  }
}

// A lone token takes only some hundreds of cycles for a tile, so its way here is kept short.
[[gnu::always_inline]] inline void Matmul::MultiplyTile(const Matrix& matrix, int index, const Pass& pass,
                                                        TileColumn* sums) const {
  const Tile tile = matrix.tile(index);
  if (pass.tokens > 1 || pass.kernels == nullptr) return MultiplyBatch(matrix, tile, pass, sums);
  pass.kernels->multiply_one(tile, operands_.data(), 0, 1, sums);
  second_terms_.Add(matrix, *pass.kernels, tile, 0, *sums);
}

void Matmul::MultiplyBatch(const Matrix& matrix, const Tile& tile, const Pass& pass, TileColumn* sums) const {
  const IntegerKernels* integer = pass.kernels;
  const int padded = PaddedTokens(pass.tokens);
  if (integer == nullptr) {
    Clear(std::span(sums, pass.tokens));
    MultiplyFloats(matrix, tile, pass.input, pass.tokens, sums);
    return;
  }
  if (pass.tokens == 2 && integer->multiply_two != nullptr) {
    Clear(std::span(sums, 2));
    integer->multiply_two(tile, operands_.data(), sums);
  } else if (pass.tokens >= integer->min_tokens_for_pairs) {
    Clear(std::span(sums, padded));
    integer->multiply_pairs(tile, operands_.data(), padded, sums);
  } else {
    for (int token = 0; token < pass.tokens; ++token)
      integer->multiply_one(tile, operands_.data(), token, padded, sums);
  }
  for (int token = 0; token < pass.tokens; ++token)
    second_terms_.Add(matrix, *integer, tile, token, sums[token]);
}

void Matmul::MultiplyPass(std::span<const Product> products, const Pass& pass, const Finish* finish) {
  if (pass.kernels != nullptr) Quantize(*products[0].matrix, pass);

  // The tiles of all the products are numbered in one run, except that products with a finish go abreast.
  const size_t abreast = finish != nullptr ? products.size() : 1;
  int tiles = 0;
  for (size_t i = 0; i < products.size(); i += abreast) tiles += products[i].matrix->tile_count();
  const float factor = pass.sum_factor();
  const auto multiply = [=, this](int begin, int end, int thread) {
    std::array<TileColumn, kMaxPassTokens> sums;
    for (size_t i = 0; i < products.size(); i += abreast) {
      const int rows = products[i].matrix->rows();
      const int tile_count = products[i].matrix->tile_count();
      const std::span<const Product> group = products.subspan(i, abreast);
      for (int index = std::max(begin, 0), last = std::min(end, tile_count); index < last; ++index) {
        for (const auto& [matrix, out, stride] : group) {
          MultiplyTile(*matrix, index, pass, sums.data());
          float* to = out + (static_cast<size_t>(pass.first_token) * stride) + (index * kTileRows);
          for (const TileColumn& column : std::span(sums).first(pass.tokens))
            WriteSums(column, factor, rows - (index * kTileRows), std::exchange(to, to + stride));
        }
      }
      if (end > 0 && end <= tile_count) {
        if (const Streams next = group.back().matrix->After(end - 1, thread); next.bytes > 0)
          pool_->ReadAhead(thread, next);
      }
      const int row = begin * kTileRows;
      for (int token = 0; finish != nullptr && token < pass.tokens; ++token)
        (*finish)(pass.first_token + token, row, std::min(end * kTileRows, rows) - row);
      begin -= tile_count;
      end -= tile_count;
    }
  };
  // Only in a short loop do fewer pieces matter more than small ones.
  constexpr int kShortLoop = 512;
  using enum ThreadPool::Cost;
  pool_->ParallelFor(tiles, multiply, tiles * pass.tokens <= kShortLoop ? kEven : kUneven);
}

void Matmul::Refine(const Matrix& fine, const float* input, float* logits) {
  const Pass pass = {.kernels = KernelsFor(fine), .input = input, .first_token = 0, .tokens = 1};
  if (pass.kernels != nullptr) Quantize(fine, pass);
  const float least = Highest(logits, fine.rows()) - kRefinedMargin;
  pool_->ParallelFor(fine.tile_count(), [&](int begin, int end, int /*thread*/) {
    for (int index = begin; index < end; ++index) {
      float* out = logits + (index * kTileRows);
      const int rows = std::min(kTileRows, fine.rows() - (index * kTileRows));
      if (Highest(out, rows) < least) continue;
      TileColumn sums;
      MultiplyTile(fine, index, pass, &sums);
#pragma clang loop unroll(disable) vectorize(disable)
      for (int row = 0; row < rows; ++row)
        out[row] += reinterpret_cast<const float*>(&sums)[row] * pass.sum_factor();
    }
  });
}

}  // namespace nextword
