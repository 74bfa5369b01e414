// All that decoding remembers of a text, beyond its tokens. It is one copyable value, so forks, rewinds,
// beams and guesses need no rules of their own.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/token.h"
#include "decoding/finish_reason.h"
#include "decoding/held_text.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// What may end a text at its next token.
struct Ending {
  // `tokens_left` counts that token, and is the lesser of what the caller and the context allow.
  static Ending Within(std::optional<int> max_tokens, int room) {
    if (max_tokens && *max_tokens <= room) return {*max_tokens, FinishReason::kLength};
    return {room, FinishReason::kContextFull};
  }

  int tokens_left;
  FinishReason limit;
  HeldText::Stops stops{};
  bool ignore_eos = false;
};

class DecodingState {
 public:
  struct Output {
    std::string delta;  // what is safe to print now
    std::optional<FinishReason> finish_reason;
  };

  // The tokenizer must outlive the state.
  DecodingState(const Tokenizer& tokenizer, std::span<const TokenId> prompt);

  // Takes a token that the caller already has the text of. No stop string can start before it ends.
  void Append(TokenId token);

  // Takes a new token.
  Output Advance(TokenId token, const Ending& ending);

  // Ends the text for a reason that Advance() cannot know. Returns what was held back.
  std::string Flush() { return held_.Flush(); }

 private:
  const Tokenizer* tokenizer_;
  HeldText held_;
};

}  // namespace nextword
