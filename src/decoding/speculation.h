// Speculative decoding (Leviathan et al., 2023). Guessed tokens go through the model in one batch with the
// last real one. A guess stands only if the sampler picks it there, so guesses change the speed, never the
// text.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "decoding/decoder.h"
#include "decoding/session.h"
#include "sampling/options.h"

namespace nextword {

// What followed the longest earlier occurrence of the text's end (Saxena, "Prompt Lookup Decoding", 2023).
// It must match for `min_match` tokens. A longer match earns more guesses, up to `limit`.
std::vector<TokenId> LookUpGuesses(std::span<const TokenId> tokens, int min_match, int limit);

// The shortest match from which guessing pays on this model. `draw` will pick the next token, and is 0 for
// greedy decoding.
int MinMatch(const LanguageModel& model, double draw);

// Guesses with a smaller model. It samples with the same seed, so it draws the same numbers as the large one.
class Drafter {
 public:
  // The next call need not have the draft read the same prompt again.
  ~Drafter() {
    if (session_ != nullptr) session_->KeepPrefix();
  }

  // Adds to `guesses` until there are `limit`. False while it waits for a pass of the draft model.
  absl::StatusOr<bool> Extend(const Decoder& decoder, const Session& text, const SamplingOptions& options,
                              int limit, std::vector<TokenId>& guesses);

 private:
  absl::Status Follow(Engine& engine, const Session& text);

  std::unique_ptr<Session> session_;
};

// How many tokens to guess. On a CPU a wrong guess costs about half a step, so misses pause the guessing.
class GuessBudget {
 public:
  int limit() const { return pause_ > 0 ? 0 : length_; }

  // Call once for each pass, also for those without guesses.
  void Record(int guessed, int accepted);

 private:
  int length_ = 3;
  int pause_ = 0;  // passes left without guesses
  int next_pause_ = 2;
};

}  // namespace nextword
