#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/aligned_buffer.h"
#include "base/status.h"
#include "base/token.h"
#include "model/language_model.h"
#include "model/sequence.h"
#include "sampling/options.h"

namespace nextword {

class Engine;

// A text, and the model's scores for what follows it. Edits are instant; the engine computes what they
// outdate once someone calls Request(). A copy is a fork, which shares KV pages and logits.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Create(Engine& engine, std::span<const TokenId> prompt);

  Session(const Session& parent);
  Session& operator=(const Session&) = delete;
  ~Session();

  std::span<const TokenId> tokens() const { return tokens_; }
  int size() const { return static_cast<int>(tokens_.size()); }
  History history() const { return {tokens_, prompt_length_}; }
  int room() const;  // tokens that still fit in the context

  // Tokens that came from another session's pages, not from a pass.
  int reused_tokens() const { return reused_tokens_; }

  absl::Status Append(std::span<const TokenId> tokens);

  // Appends a token that is known to be valid and to fit. True if it had been guessed.
  bool Push(TokenId token);

  std::unique_ptr<Session> ForkWith(TokenId token) const;

  // Keeps the first `length` tokens, at least one.
  void Truncate(int length);

  // Has the next pass also read these likely next tokens. Pushing one of them then finds its logits ready.
  // The pass may drop some. Does nothing when logits are ready already.
  void Guess(std::span<const TokenId> tokens);
  int guess_count() const { return static_cast<int>(guesses_.size()); }

  // True if logits() is ready. Otherwise the session waits for Engine::RunPass.
  absl::StatusOr<bool> Request();
  bool ready() const { return !logits_.empty(); }
  std::span<const float> logits() const;

  // Leaves what the model has read to later sessions that start alike.
  void KeepPrefix() const;

 private:
  friend class Engine;
  using Logits = std::shared_ptr<const AlignedBuffer<float>>;

  Session(Engine& engine, int prompt_length);

  int unread() const { return size() - read_.size(); }

  Engine& engine_;
  std::vector<TokenId> tokens_;
  std::vector<TokenId> guesses_;
  std::vector<Logits> logits_;  // after the tokens, then after each guess; empty when outdated
  Sequence read_;               // a prefix of tokens and guesses; the engine may take it away at any time
  int prompt_length_;
  int reused_tokens_ = 0;
  uint64_t created_ = 0;  // on the engine's clock
  uint64_t last_used_ = 0;
  bool out_of_memory_ = false;
};

// True if all are ready. Those that are not then wait for the same pass.
absl::StatusOr<bool> RequestAll(std::span<Session* const> sessions);

}  // namespace nextword
