#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nextword {

// Turns tokens' bytes into text that is safe to print, by holding back part of a character or of a stop
// string. Invalid UTF-8 becomes U+FFFD, as in JavaScript's TextDecoder. The result does not depend on how the
// bytes are split into tokens: the text ends before the stop string that is complete first.
class HeldText {
 public:
  using Stops = std::span<const std::string>;  // an empty one never matches

  struct Output {
    std::string delta;
    bool stopped = false;  // a stop string has matched, and the rest of the bytes are not printed
  };

  Output Push(std::string_view bytes, Stops stops = {});

  // Returns the whole characters that were held back. An unfinished one stays, in case the text goes on.
  std::string Flush();

 private:
  std::string Decode(char byte);
  bool CutAtStop(Stops stops);
  size_t PartialStopLength(Stops stops) const;

  std::string held_;     // whole characters
  std::string partial_;  // the first bytes of a character
};

}  // namespace nextword
