// The tensor types of GGUF files that Nextword can run.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"

namespace nextword {

// The values are ggml's ids.
enum class WeightType : uint8_t {
  kF32 = 0,
  kF16 = 1,
  kQ4_0 = 2,
  kQ4_1 = 3,
  kQ5_0 = 6,
  kQ5_1 = 7,
  kQ8_0 = 8,
  kQ2_K = 10,
  kQ3_K = 11,
  kQ4_K = 12,
  kQ5_K = 13,
  kQ6_K = 14,
  kIQ4_NL = 20,
  kIQ4_XS = 23,
  kBF16 = 30,
};

// A file stores each row as a whole number of blocks.
struct WeightTypeInfo {
  WeightType type;
  std::string_view name;  // As ggml spells it, such as "Q4_0".
  int block_values;
  int block_bytes;
};

const WeightTypeInfo& InfoOf(WeightType type);

// The type with ggml's `id`, or an error that names the type if it is one that Nextword cannot run.
absl::StatusOr<WeightType> WeightTypeFromId(uint32_t id);

// The bytes that a file takes for `values` values, which must be a whole number of blocks.
inline uint64_t FileBytes(WeightType type, uint64_t values) {
  const WeightTypeInfo& info = InfoOf(type);
  return values / info.block_values * info.block_bytes;
}

}  // namespace nextword
