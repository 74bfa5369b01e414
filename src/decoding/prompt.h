#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/token.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// Puts a BOS first where the model wants one. A model needs a token to start from, so an empty text gets one.
inline void MarkStart(const Tokenizer& tokenizer, std::vector<TokenId>& tokens) {
  std::optional<TokenId> start = tokenizer.prompt_prefix();
  if (!start && tokens.empty()) start = tokenizer.start_of_text();
  if (start) tokens.insert(tokens.begin(), *start);
}

inline std::vector<TokenId> EncodePrompt(const Tokenizer& tokenizer, std::string_view text) {
  std::vector<TokenId> tokens = tokenizer.Encode(text, /*special=*/false);
  MarkStart(tokenizer, tokens);
  return tokens;
}

}  // namespace nextword
