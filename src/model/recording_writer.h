// Builds the body that ReadRecording takes. Only the converter's module links it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "base/token.h"

namespace nextword {

// As unsigned LEB128.
void AppendNumber(size_t number, std::vector<uint8_t>& bytes);

class RecordingWriter {
 public:
  using Bytes = std::vector<uint8_t>;

  struct Name {
    TokenId token;
    Bytes spelling;
  };

  RecordingWriter(int vocab_size, int context_length, std::vector<TokenId> end_tokens);

  void AddPrompt(std::string_view text, std::span<const TokenId> tokens);

  // Adds or replaces what the model says after `text`: an encoded LogitCurve, and the names of some of its
  // ranks. Does nothing, and returns false, if growth() would then pass `limit`.
  bool Put(std::span<const TokenId> text, const Bytes& curve, const std::map<int, Name>& names, int limit);

  // Put has made the body at most this much longer.
  int growth() const { return growth_; }

  Bytes Body() const;

 private:
  static constexpr int kNumberBytes = 4;  // No count or index takes more.

  struct Place {
    Bytes row = {0};  // It names nothing.
    std::map<TokenId, size_t> children;
  };

  int vocab_size_;
  int context_length_;
  std::vector<TokenId> end_tokens_;
  std::vector<Bytes> prompts_;
  std::map<TokenId, Bytes> spellings_;
  std::vector<Place> places_{1};   // The first is the empty text.
  int growth_ = 2 * kNumberBytes;  // for the counts of spellings and places
};

}  // namespace nextword
