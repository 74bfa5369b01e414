#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace nextword {

// Turns tokens' bytes into text that is safe to print: whole characters, and no part of a stop string.
// Invalid UTF-8 becomes U+FFFD, as in JavaScript's TextDecoder. The result does not depend on how the bytes
// are split into tokens: the text ends before the stop string that is complete first.
class TextStream {
 public:
  struct Output {
    std::string delta;
    bool stopped = false;  // a stop string has matched, and nothing more will come
  };

  // An empty stop string never matches.
  explicit TextStream(std::span<const std::string> stops = {});

  Output Push(std::string_view bytes);

  // Ends the text, and returns what was held back. A last character that is unfinished is dropped.
  std::string Flush();

  // Every delta so far, joined.
  std::string_view text() const { return std::string_view(text_).substr(0, released_); }

 private:
  std::string_view Held() const { return std::string_view(text_).substr(released_); }
  void Decode(char byte);
  void Append(std::string_view character);
  size_t PartialStopLength() const;
  std::string Release(size_t end);

  std::vector<std::string> stops_;
  std::string text_;     // whole characters
  size_t released_ = 0;  // how much of text_ has been handed out
  std::string partial_;  // the first bytes of a character
  bool stopped_ = false;
};

}  // namespace nextword
