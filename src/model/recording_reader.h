#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace nextword {

// Reads the numbers and texts of a recording. After the first that is missing or out of range, ok() is false,
// and each call gives the least that it may. So a caller need only check in its loops, and at the end.
class RecordingReader {
 public:
  explicit RecordingReader(std::span<const uint8_t> bytes) : rest_(bytes) {}

  bool ok() const { return ok_; }
  bool ended() const { return rest_.empty(); }

  // An unsigned LEB128 number, from `least` to `most`.
  int Next(int least, int most);

  // How many things follow. Each takes a byte or more, which bounds what a file can have us allocate.
  int NextCount() { return Next(0, static_cast<int>(rest_.size())); }

  // Four bytes, little-endian. It must be finite.
  float NextFloat();

  // A length, then as many bytes.
  std::string_view NextText(int max_length);

 private:
  std::string_view Take(size_t count);
  void Fail();

  std::span<const uint8_t> rest_;
  bool ok_ = true;
};

}  // namespace nextword
