// An array that starts on a cache line, and whose allocation can fail without aborting.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "base/status.h"

namespace nextword {

inline constexpr size_t kCacheLineBytes = 64;

template <typename T>
class AlignedBuffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  // `count` elements, all zero. The count has 64 bits so that a product of sizes cannot wrap in WebAssembly.
  static absl::StatusOr<AlignedBuffer> Create(uint64_t count) {
    ASSIGN_OR_RETURN(AlignedBuffer buffer, CreateUnset(count));
    std::memset(buffer.data(), 0, buffer.size() * sizeof(T));
    return buffer;
  }

  // The same, with whatever the memory held.
  static absl::StatusOr<AlignedBuffer> CreateUnset(uint64_t count) {
    constexpr uint64_t kMaxCount = (std::numeric_limits<size_t>::max() / 2) / sizeof(T);
    void* memory = nullptr;
    const auto bytes = static_cast<size_t>(count * sizeof(T));
    if (count <= kMaxCount) {
      memory = std::aligned_alloc(kCacheLineBytes, ((bytes / kCacheLineBytes) + 1) * kCacheLineBytes);
    }
    if (memory == nullptr) return OutOfMemory("There is no memory for ", count * sizeof(T), " more bytes.");
    return AlignedBuffer(static_cast<T*>(memory), static_cast<size_t>(count));
  }

  AlignedBuffer() = default;

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  size_t size() const { return data_ ? size_ : 0; }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }
  std::span<T> span() { return {data(), size()}; }
  std::span<const T> span() const { return {data(), size()}; }

 private:
  struct Free {
    void operator()(T* memory) const { std::free(memory); }
  };

  AlignedBuffer(T* data, size_t size) : data_(data), size_(size) {}

  std::unique_ptr<T, Free> data_;
  size_t size_ = 0;
};

}  // namespace nextword
