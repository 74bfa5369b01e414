#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "decoding/prefix_cache.h"
#include "decoding/session.h"
#include "model/language_model.h"

namespace nextword {

absl::Status CheckTokens(std::span<const TokenId> tokens, int vocab_size);

// Continuous batching: runs all sessions that wait for logits through shared forward passes, and shares out
// the KV pages. It must outlive its sessions.
class Engine {
 public:
  explicit Engine(LanguageModel& model) : model_(model) {}

  const LanguageModel& model() const { return model_; }

  // Whether `tokens` are in the vocabulary, and fit in the context after `length` others.
  absl::Status CheckText(int length, std::span<const TokenId> tokens) const;
  absl::Status CheckRoom(size_t length) const;

  bool busy() const { return !queue_.empty(); }

  // Reads at most `budget` tokens, shared evenly among those who have waited longest. Returns how many.
  int RunPass(int budget);

 private:
  friend class Session;

  // A session's part of the pass that is being put together.
  struct Share {
    Session* session;
    std::vector<TokenId> tokens;
    std::vector<Session::Logits> logits;
    std::vector<float*> rows;
  };

  void Add(Session& session);
  void Remove(Session& session);
  void Enqueue(Session& session);
  void Dequeue(Session& session);
  void Touch(Session& session) { session.last_used_ = ++clock_; }

  void ReuseLongestPrefix(Session& session);
  std::vector<Session*> Admit(int budget);
  bool Join(Session& session, int count);
  bool FreePagesFor(const Session& session);
  void TurnAway(Session& session);

  LanguageModel& model_;
  PrefixCache prefixes_;
  std::vector<Session*> sessions_;  // oldest first
  std::vector<Session*> queue_;     // those that wait, longest first
  std::vector<Share> pass_;
  uint64_t clock_ = 0;
};

}  // namespace nextword
