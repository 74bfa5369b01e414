#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace nextword {

// Many short strings in one buffer, at four bytes of overhead each. Holds less than 4 GB.
class StringList {
 public:
  size_t size() const { return ends_.size(); }
  size_t total_bytes() const { return bytes_.size(); }

  std::string_view operator[](size_t index) const {
    const uint32_t begin = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + begin, ends_[index] - begin};
  }

  void Reserve(size_t count, size_t total_bytes) {
    ends_.reserve(count);
    bytes_.reserve(total_bytes);
  }

  void Add(std::string_view text) {
    bytes_.insert(bytes_.end(), text.begin(), text.end());
    ends_.push_back(static_cast<uint32_t>(bytes_.size()));
  }

 private:
  std::vector<char> bytes_;  // Not a string, so that views survive a move.
  std::vector<uint32_t> ends_;
};

}  // namespace nextword
