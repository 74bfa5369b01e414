// Checks that the shapes and offsets in a header agree with each other and with the file's length.
#pragma once

#include <cstdint>
#include <optional>

#include "base/status.h"
#include "gguf/header.h"

namespace nextword {

// The size of the tensor's data, from its type and shape.
absl::StatusOr<uint64_t> TensorBytes(const TensorInfo& tensor);

// Makes the tensors' offsets count from the start of the file, and sorts the tensors by them.
absl::Status PlaceTensors(GgufHeader& header, uint64_t header_bytes, std::optional<uint64_t> file_size);

// Fails if the file is known to have fewer than `needed` bytes.
absl::Status CheckFileHolds(uint64_t needed, std::optional<uint64_t> file_size);

}  // namespace nextword
