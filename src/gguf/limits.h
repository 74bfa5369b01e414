// The reader refuses a header that passes one of these. The largest real ones, with a vocabulary of
// 262,144 tokens, have about 20 MB, 60 keys, 500,000 elements in an array and 2,000 tensors.
#pragma once

#include <cstdint>

namespace nextword {

inline constexpr uint64_t kMaxHeaderBytes = 128 << 20;
inline constexpr uint64_t kMaxKeys = 4096;
inline constexpr uint64_t kMaxNameBytes = 1024;  // Of a key or a tensor.
inline constexpr uint64_t kMaxArrayElements = 1 << 23;
inline constexpr uint64_t kMaxArrayDepth = 8;
inline constexpr uint64_t kMaxTensors = 1 << 16;
inline constexpr uint64_t kMaxDimensions = 4;
inline constexpr uint64_t kMaxColumns = 1 << 24;
inline constexpr uint64_t kMaxRows = 1 << 30;
inline constexpr uint64_t kMaxAlignment = 1 << 20;
inline constexpr uint64_t kMaxTensorOffset = uint64_t{1} << 48;

}  // namespace nextword
