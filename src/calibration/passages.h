#pragma once

#include <span>
#include <vector>

#include "base/status.h"
#include "base/token.h"

namespace nextword {

// Texts that a model reads apart, each from position 0.
using Passages = std::span<const std::vector<TokenId>>;

// The survey reads only the first so many.
inline constexpr int kSurveyPassages = 12;

inline int CountTokens(Passages passages) {
  int count = 0;
  for (const std::vector<TokenId>& passage : passages) count += static_cast<int>(passage.size());
  return count;
}

inline absl::Status CheckPassages(Passages passages, int vocab_size, int context_length) {
  if (passages.empty()) return InvalidArgument("There is no text.");
  for (const std::vector<TokenId>& passage : passages) {
    if (passage.size() < 2 || std::ssize(passage) > context_length)
      return InvalidArgument("A passage must have from 2 to ", context_length, " tokens.");
    for (const TokenId token : passage) {
      if (token < 0 || token >= vocab_size) return InvalidArgument("The model has no token ", token, ".");
    }
  }
  return absl::OkStatus();
}

}  // namespace nextword
