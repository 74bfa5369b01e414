// Attention for the rows of a batch, shared among threads.
#pragma once

#include <span>

#include "base/aligned_buffer.h"
#include "base/thread_pool.h"
#include "kernels/attention.h"
#include "model/config.h"
#include "model/kv_cache.h"
#include "model/layer_observer.h"
#include "model/sequence.h"

namespace nextword {

// One token of a forward pass.
struct BatchRow {
  const Sequence* sequence;
  int position;
  float* logits;  // Null if nobody asks for them.
};

// One layer's attention. The keys and values of all rows must be in the cache.
struct BatchAttention {
  const ModelConfig& config;
  const KvCache& cache;
  int layer;
  std::span<const BatchRow> rows;
  const float* qkv;  // [row][qkv_width], of which only the queries are read
  float* out;        // [row][query_width]

  // With few rows, their chunks are shared out too, as far as `scratch` has room for their results.
  void Run(ThreadPool& pool, std::span<PartialAttention> scratch) const;

  // Shows the weights that `Run` gives each position, for a batch of one row. `Run` itself never holds them
  // all.
  void Show(LayerObserver& observer) const;
};

}  // namespace nextword
