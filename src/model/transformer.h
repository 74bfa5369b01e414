// The forward pass of a decoder-only transformer, for every architecture.
#pragma once

#include <cstdint>
#include <memory>

#include "base/status.h"
#include "base/thread_pool.h"
#include "kernels/matmul.h"
#include "model/config.h"
#include "model/language_model.h"
#include "model/weights.h"

namespace nextword {

// Raise this with any change that alters a bit of any logit. KV pages that were stored with another are
// passed over.
inline constexpr int kArithmeticVersion = 3;

struct Capacity {
  int context_length = 0;
  int kv_tokens = 0;  // over all sequences
  int snapshots = 0;  // Their memory and the pages' is one budget.
};

// `weights` must be complete for `config`. The pool must outlive the model.
absl::StatusOr<std::unique_ptr<LanguageModel>> CreateTransformer(const ModelConfig& config, Weights weights,
                                                                 Capacity capacity, Precision precision,
                                                                 ThreadPool& pool);

}  // namespace nextword
