#include "decoding/decoding_state.h"

#include <algorithm>
#include <utility>

namespace nextword {

// The first bytes of a character that the prompt leaves unfinished lie within its last three tokens.
DecodingState::DecodingState(const Tokenizer& tokenizer, std::span<const TokenId> prompt)
    : tokenizer_(&tokenizer) {
  for (const TokenId token : prompt.last(std::min<size_t>(prompt.size(), 3))) Append(token);
}

void DecodingState::Append(TokenId token) { held_.Push(tokenizer_->Bytes(token)); }

DecodingState::Output DecodingState::Advance(TokenId token, const Ending& ending) {
  Output output;
  if (std::ranges::count(tokenizer_->end_tokens(), token) > 0) {
    if (!ending.ignore_eos) output.finish_reason = FinishReason::kEos;
  } else {
    auto [delta, stopped] = held_.Push(tokenizer_->Bytes(token), ending.stops);
    output.delta = std::move(delta);
    if (stopped) output.finish_reason = FinishReason::kStop;
  }
  if (!output.finish_reason && ending.tokens_left == 1) output.finish_reason = ending.limit;
  if (output.finish_reason) output.delta += Flush();
  return output;
}

}  // namespace nextword
