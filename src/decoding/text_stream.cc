#include "decoding/text_stream.h"

#include <algorithm>
#include <cstdint>

namespace nextword {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";  // U+FFFD

// The length of the UTF-8 character that starts with this byte, or 0 if none can.
size_t CharacterLength(uint8_t first) {
  if (first < 0x80) return 1;
  if (first < 0xC2) return 0;
  if (first < 0xE0) return 2;
  if (first < 0xF0) return 3;
  return first < 0xF5 ? 4 : 0;
}

// The narrower ranges rule out overlong forms, surrogates and anything past U+10FFFF.
bool CanFollow(std::string_view partial, uint8_t byte) {
  if (byte < 0x80 || byte > 0xBF) return false;
  if (partial == "\xE0") return byte >= 0xA0;
  if (partial == "\xED") return byte <= 0x9F;
  if (partial == "\xF0") return byte >= 0x90;
  if (partial == "\xF4") return byte <= 0x8F;
  return true;
}

}  // namespace

TextStream::TextStream(std::span<const std::string> stops) : stops_(stops.begin(), stops.end()) {}

TextStream::Output TextStream::Push(std::string_view bytes) {
  for (const char byte : bytes) Decode(byte);
  return {.delta = Release(text_.size() - PartialStopLength()), .stopped = stopped_};
}

std::string TextStream::Flush() {
  partial_.clear();
  return Release(text_.size());
}

void TextStream::Decode(char byte) {
  if (!partial_.empty() && !CanFollow(partial_, byte)) Append(kReplacement);
  partial_ += byte;
  const size_t length = CharacterLength(partial_.front());
  if (length == 0) {
    Append(kReplacement);
  } else if (length == partial_.size()) {
    Append(partial_);
  }
}

// Puts a character in the place of the pending bytes. Of stop strings that end together, the longest counts.
void TextStream::Append(std::string_view character) {
  if (!stopped_) {
    text_ += character;
    size_t matched = 0;
    for (const std::string& stop : stops_) {
      if (Held().ends_with(stop)) matched = std::max(matched, stop.size());
    }
    text_.resize(text_.size() - matched);
    stopped_ = matched > 0;
  }
  partial_.clear();
}

// The length of the longest ending of the text that may yet grow into a stop string.
size_t TextStream::PartialStopLength() const {
  if (stopped_) return 0;
  for (std::string_view ending = Held(); !ending.empty(); ending.remove_prefix(1)) {
    for (const std::string& stop : stops_) {
      if (stop.starts_with(ending)) return ending.size();
    }
  }
  return 0;
}

std::string TextStream::Release(size_t end) {
  std::string delta(Held().substr(0, end - released_));
  released_ = end;
  return delta;
}

}  // namespace nextword
