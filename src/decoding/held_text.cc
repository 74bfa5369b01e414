#include "decoding/held_text.h"

#include <algorithm>
#include <cstdint>
#include <utility>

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

HeldText::Output HeldText::Push(std::string_view bytes, Stops stops) {
  bool stopped = false;
  for (const char next : bytes) {
    for (const char byte : Decode(next)) {
      if (stopped) break;
      held_ += byte;
      stopped = CutAtStop(stops);
    }
  }
  const size_t safe = held_.size() - (stopped ? 0 : PartialStopLength(stops));
  Output output{.delta = held_.substr(0, safe), .stopped = stopped};
  held_.erase(0, safe);
  return output;
}

std::string HeldText::Flush() { return std::exchange(held_, {}); }

// Returns the characters that this byte completes.
std::string HeldText::Decode(char byte) {
  std::string characters;
  if (!partial_.empty() && !CanFollow(partial_, byte)) {
    characters = kReplacement;
    partial_.clear();
  }
  partial_ += byte;
  const size_t length = CharacterLength(partial_.front());
  if (length > partial_.size()) return characters;
  characters += length == 0 ? kReplacement : partial_;
  partial_.clear();
  return characters;
}

// Of stop strings that end together, the longest counts.
bool HeldText::CutAtStop(Stops stops) {
  size_t matched = 0;
  for (const std::string& stop : stops) {
    if (held_.ends_with(stop)) matched = std::max(matched, stop.size());
  }
  held_.resize(held_.size() - matched);
  return matched > 0;
}

// The length of the longest ending of the text that may yet grow into a stop string.
size_t HeldText::PartialStopLength(Stops stops) const {
  for (std::string_view ending = held_; !ending.empty(); ending.remove_prefix(1)) {
    for (const std::string& stop : stops) {
      if (stop.starts_with(ending)) return ending.size();
    }
  }
  return 0;
}

}  // namespace nextword
