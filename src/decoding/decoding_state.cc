#include "decoding/decoding_state.h"

#include <algorithm>
#include <utility>

namespace nextword {

DecodingState::DecodingState(const Tokenizer& tokenizer, std::span<const TokenId> prompt,
                             std::optional<TokenConstraint> constraint)
    : tokenizer_(&tokenizer), constraint_(std::move(constraint)) {
  if (constraint_) return;  // a match starts with a whole character
  // The first bytes of a character that the prompt leaves unfinished lie within its last three tokens.
  for (const TokenId token : prompt.last(std::min<size_t>(prompt.size(), 3))) Append(token);
}

absl::Status DecodingState::CheckRoom(const Ending& ending) const {
  const int needed = constraint_ ? constraint_->TokensToClose() : 0;
  if (needed >= Matcher::kNever)
    return Unsupported("The model's tokens cannot spell any match of the constraint.");
  if (ending.length + needed > ending.context_length) {
    return ContextFull("The text and a match of the constraint need ", ending.length + needed,
                       " tokens, but the context holds ", ending.context_length, ".");
  }
  if (needed <= ending.tokens_left()) return absl::OkStatus();
  return InvalidArgument("maxTokens leaves room for ", ending.tokens_left(),
                         ", but a match of the constraint needs ", needed, " tokens.");
}

absl::StatusOr<TokenId> DecodingState::Choose(const Ending& ending, Pick pick) {
  if (!constraint_) return pick(nullptr);
  RETURN_IF_ERROR(CheckRoom(ending));
  Allowed allowed = constraint_->Next();
  ASSIGN_OR_RETURN(const TokenId token, pick(&allowed));
  if (constraint_->Fits(token, ending.tokens_left())) return token;
  cut_short_by_ = ending.limit();
  allowed = constraint_->NextWithin(ending.tokens_left());
  return pick(&allowed);
}

bool DecodingState::Append(TokenId token) {
  if (constraint_ && !constraint_->Accept(token)) return false;
  held_.Push(tokenizer_->Bytes(token));
  return true;
}

DecodingState::Output DecodingState::Advance(TokenId token, const Ending& ending) {
  if (constraint_) constraint_->Accept(token);
  Output output;
  if (std::ranges::count(tokenizer_->end_tokens(), token) > 0) {
    if (!ending.ignore_eos) output.finish_reason = FinishReason::kEos;
  } else {
    auto [delta, stopped] = held_.Push(tokenizer_->Bytes(token), ending.stops);
    output.delta = std::move(delta);
    if (stopped) output.finish_reason = FinishReason::kStop;
  }
  if (!output.finish_reason && ending.tokens_left() == 1) {
    output.finish_reason = constraint_ && constraint_->complete() ? FinishReason::kEos : ending.limit();
  }
  if (!output.finish_reason) return output;
  if (cut_short_by_) output.finish_reason = cut_short_by_;
  output.delta += Flush();
  return output;
}

}  // namespace nextword
