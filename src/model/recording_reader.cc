#include "model/recording_reader.h"

#include <cmath>

#include "base/simd.h"

namespace nextword {

int RecordingReader::Next(int least, int most) {
  int64_t number = 0;
  for (int shift = 0; shift < 32 && !rest_.empty(); shift += 7) {
    const uint8_t byte = rest_.front();
    rest_ = rest_.subspan(1);
    number |= int64_t{byte & 0x7F} << shift;
    if (byte >= 0x80) continue;
    if (number >= least && number <= most) return static_cast<int>(number);
    break;
  }
  Fail();
  return least;
}

float RecordingReader::NextFloat() {
  const std::string_view bytes = Take(sizeof(float));
  const float number = ok_ ? LoadAs<float>(bytes.data()) : 0;
  if (std::isfinite(number)) return number;
  Fail();
  return 0;
}

std::string_view RecordingReader::NextText(int max_length) { return Take(Next(0, max_length)); }

std::string_view RecordingReader::Take(size_t count) {
  if (count > rest_.size()) {
    Fail();
    return {};
  }
  const std::string_view bytes(reinterpret_cast<const char*>(rest_.data()), count);
  rest_ = rest_.subspan(count);
  return bytes;
}

void RecordingReader::Fail() {
  ok_ = false;
  rest_ = {};
}

}  // namespace nextword
