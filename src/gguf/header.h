// What a GGUF file says before its weights.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "gguf/metadata.h"
#include "kernels/weight_type.h"

namespace nextword {

struct TensorInfo {
  std::string name;
  WeightType type{};
  // As in the file, the length of a row comes first. Unused dimensions are 1, and none is 0.
  std::array<int64_t, 4> shape = {1, 1, 1, 1};
  uint64_t offset = 0;  // From the start of the file.
  uint64_t bytes = 0;

  // Each of these is below 2^31.
  int64_t columns() const { return shape[0]; }
  int64_t rows() const { return shape[1] * shape[2] * shape[3]; }
  size_t row_bytes() const { return static_cast<size_t>(bytes / static_cast<uint64_t>(rows())); }
};

struct GgufHeader {
  Metadata metadata;
  // In the order of their data. Names differ, and no two tensors overlap.
  std::vector<TensorInfo> tensors;
};

}  // namespace nextword
