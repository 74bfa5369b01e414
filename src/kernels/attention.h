// Scaled dot-product attention (Vaswani et al., 2017) over one chunk of positions at a time. Chunks start at
// fixed positions and are folded in order, so the bits do not depend on which thread computed which.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "base/simd.h"

namespace nextword {

inline constexpr int kBlockPositions = 32;  // A block holds this many keys and values of one KV head.
inline constexpr int kChunkBlocks = 4;
inline constexpr int kChunkPositions = kChunkBlocks * kBlockPositions;

inline constexpr int kMaxQueries = 4;  // Query heads that share one pass over a KV head.
inline constexpr int kMaxHeadSize = 256;
inline constexpr int kHeadSizeMultiple = 8;

// For each query, a row of integers and the scale that undoes their rounding.
struct RoundedRows {
  static constexpr int kStride = std::max(kMaxHeadSize, kChunkPositions);

  std::array<std::array<int16_t, kStride>, kMaxQueries> rows;
  std::array<float, kMaxQueries> scales;
};

// Queries of one position that share a KV head.
struct AttentionQueries {
  const float* values;  // [count][head_size]
  int count;
  int head_size;
  float scale;          // of the scores
  RoundedRows rounded;  // for KvFormat::prepare to set
};

struct AttentionChunk {
  std::array<const void*, kChunkBlocks> blocks;
  // The positions to attend to, counted from the start of blocks[0]. What lies outside has no effect.
  int begin;
  int end;

  int block_count() const { return (end + kBlockPositions - 1) / kBlockPositions; }
  int size() const { return block_count() * kBlockPositions; }

  // Given a number for each position of the blocks, replaces those that lie outside.
  void Mask(float* row, float value) const;

  // Masks a query's scores with -infinity, and returns the highest.
  float Peak(float* scores) const;

  // The kernels read in runs too short for the processor's prefetcher. This reads the blocks through, side by
  // side, which brings them into the cache at the memory's full speed.
  void Fetch(size_t block_bytes) const;
};

// Attention over some of the positions, before the softmax's division. Lane q belongs to query q.
struct PartialAttention {
  F32x4 peak;   // the highest score
  F32x4 total;  // the sum of e^(score - peak)
  std::array<float, size_t{kMaxQueries} * kMaxHeadSize>
      sums;  // the values with those weights: [query][head_size]

  // Takes in further positions. Milakov and Gimelshein, 2018.
  void Fold(const PartialAttention& next, int query_count, int head_size);

  // Writes [query_count][head_size].
  void Finish(int query_count, int head_size, float* out) const;
};

// A way to keep keys and values in blocks.
struct KvFormat {
  size_t (*block_bytes)(int head_size);
  void (*store)(const float* key, const float* value, int head_size, int position_in_block, void* block);
  // Readies queries for any number of chunks.
  void (*prepare)(AttentionQueries& queries);
  // The first half of `attend`. Writes [query][kChunkPositions], of which only `begin` to `end` mean
  // anything.
  void (*score)(const AttentionQueries& queries, const AttentionChunk& chunk, float* scores);
  void (*attend)(const AttentionQueries& queries, const AttentionChunk& chunk, PartialAttention& out);
};

extern const KvFormat kFloatKv;
extern const KvFormat kInt16Kv;

}  // namespace nextword
