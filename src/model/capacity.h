// Fits the context and the KV cache to the model, the options and the memory.
#pragma once

#include <cstdint>

#include "base/status.h"
#include "model/config.h"
#include "model/loader.h"
#include "model/transformer.h"

namespace nextword {

absl::StatusOr<Capacity> PlanCapacity(const ModelConfig& config, const LoadOptions& options,
                                      uint64_t weight_bytes);

}  // namespace nextword
