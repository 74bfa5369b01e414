#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/thread_pool.h"
#include "kernels/weight_type.h"

namespace nextword {

// Converts F32, F16 or BF16 weights to one of those types or to Q4_0, Q5_0 or Q8_0, as GGUF lays them out.
// Fails on a weight that is not finite or is too large for `to`, also when `to` equals `from`.
absl::StatusOr<std::vector<uint8_t>> Requantize(std::span<const uint8_t> bytes, WeightType from,
                                                WeightType to, ThreadPool& pool);

}  // namespace nextword
