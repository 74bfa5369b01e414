#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "decoding/decoding_state.h"
#include "decoding/engine.h"
#include "decoding/reading.h"
#include "sampling/options.h"

namespace nextword {

// A text, and the model's scores for what follows it. Edits are instant; the engine computes what they
// outdate once someone calls Request(). A copy is a fork, which shares KV pages and logits.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Create(Engine& engine, std::span<const TokenId> prompt);

  Session(const Session& parent);
  Session& operator=(const Session&) = delete;
  ~Session();

  std::span<const TokenId> tokens() const { return seat_.text.tokens(); }
  int size() const { return seat_.text.size(); }
  int room() const { return engine_.model().context_length() - size(); }
  History history(const Allowed* allowed = nullptr) const {
    return {tokens(), prompt_length(), &engine_.tokenizer(), allowed};
  }
  Ending ending() const { return {size(), engine_.model().context_length()}; }
  const DecodingState& state() const { return states_.back(); }

  // What the model holds of the text.
  const Sequence& read() const { return seat_.text.read(); }

  // Tokens that came from another session's pages, not from a pass.
  int reused_tokens() const { return seat_.text.reused_tokens(); }

  // Makes the text so far the prompt, and keeps a thought after it apart from the answer. See Thought.
  void Think(TokenId open, TokenId close, bool opened);

  // Makes the text so far the prompt, and holds all further text to the constraint.
  absl::Status Constrain(const TokenConstraint& constraint);

  // Fails unless Append() would take these tokens.
  absl::Status CheckNext(std::span<const TokenId> tokens) const;
  absl::Status Append(std::span<const TokenId> tokens);

  // Appends a token that is known to be valid and to fit. True if it had been guessed.
  bool Push(TokenId token);

  // The same for a generated token, with the state that it led to.
  bool Push(TokenId token, DecodingState after);

  // A fork that goes on with `token`. All of its text counts as the prompt, so it copies only the last state.
  std::unique_ptr<Session> ForkWith(TokenId token) const;

  // Keeps the first `length` tokens, at least one.
  void Truncate(int length);

  // Has the next pass also read these likely next tokens. Pushing one of them then finds its logits ready.
  // The pass may drop some. Does nothing when logits are ready already.
  void Guess(std::span<const TokenId> tokens);
  int guess_count() const { return seat_.text.guess_count(); }

  // Whether its last pass also read other texts.
  bool had_company() const { return seat_.had_company; }

  // Whether it waits for a pass, and no other text does or was in its last one.
  bool waits_alone() const { return seat_.waiting_since != 0 && engine_.waiting() == 1 && !had_company(); }

  // True if logits() is ready. Otherwise the session waits for Engine::RunPass.
  absl::StatusOr<bool> Request() { return engine_.Request(seat_); }
  bool ready() const { return seat_.text.ready(); }
  std::span<const float> logits() const { return seat_.text.logits(); }

  // Keeps the text up to `position`, and shows the observer that token when the model reads it again.
  void Watch(int position, LayerObserver& observer);

  // Takes what it can from memory, and returns the first page that is still missing.
  int FirstMissingPage() {
    engine_.ReuseLongestPrefix(seat_);
    return read().size() / kPageTokens;
  }

  // See Engine::RestorePage.
  bool RestorePage(int index, std::span<const uint8_t> file, std::string_view fingerprint) {
    return engine_.RestorePage(seat_, index, file, fingerprint);
  }

  // Uses an idle moment: see Engine::ReadAhead.
  bool ReadAhead(int budget) { return engine_.ReadAhead(seat_, budget); }

  // Leaves what the model has read to later sessions that start alike.
  void KeepPrefix() const { engine_.KeepPrefix(read(), prompt_length()); }

 private:
  Session(Engine& engine, Reading text, std::vector<DecodingState> states);

  int prompt_length() const { return size() + 1 - static_cast<int>(states_.size()); }

  Engine& engine_;
  Engine::Seat seat_;
  std::vector<DecodingState> states_;  // after the prompt, then after each further token
};

// True if all are ready. Those that are not then wait for the same pass.
absl::StatusOr<bool> RequestAll(std::span<Session* const> sessions);

}  // namespace nextword
