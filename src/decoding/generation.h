#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "base/token.h"
#include "decoding/decoder.h"
#include "decoding/finish_reason.h"
#include "decoding/session.h"
#include "decoding/speculation.h"
#include "decoding/step.h"
#include "sampling/options.h"

namespace nextword {

enum class Speculation : uint8_t { kNone, kLookup, kDraft };

struct GenerationOptions {
  SamplingOptions sampling;
  int top_logprobs = 0;
  std::optional<int> max_tokens;
  std::vector<std::string> stop;
  bool ignore_eos = false;
  Speculation speculation = Speculation::kNone;
  std::optional<double> draw;                  // replaces the random number
  std::optional<std::vector<TokenId>> forced;  // takes these tokens in place of sampling: that scores a text
};

// Adds tokens to a session, one for each Advance(), until something ends the text.
class Generation {
 public:
  // The session must outlive the generation. It may be edited between steps.
  static absl::StatusOr<std::unique_ptr<Generation>> Start(const Decoder& decoder, Session& session,
                                                           GenerationOptions options);

  bool done() const;

  // True when Advance() can run. Otherwise run a pass of the engines and ask again.
  absl::StatusOr<bool> Prepare();
  absl::StatusOr<Step> Advance() { return AdvanceWith({}); }

  // Chooses from the session's logits as the caller has edited them. The step's figures stay the model's own.
  absl::StatusOr<Step> AdvanceWith(std::span<const float> processed);

  // While the text has the model to itself, takes further steps and runs their passes, of at most `budget`
  // tokens, if `may_run_pass` agrees. It stops before a failure, which Prepare() or Advance() then meets.
  std::vector<Step> AdvanceAlone(int budget, absl::FunctionRef<bool()> may_run_pass);

  Outcome outcome() const;

 private:
  Generation(const Decoder& decoder, Session& session, GenerationOptions options);

  absl::StatusOr<bool> MakeGuesses();
  void Push(TokenId token, DecodingState after);
  Ending ending() const;

  Decoder decoder_;
  Session& session_;
  GenerationOptions options_;
  Usage usage_;
  std::optional<FinishReason> finish_reason_;

  Drafter drafter_;
  GuessBudget budget_;
  std::vector<TokenId> guesses_;  // for the coming pass
  bool guesses_made_ = false;
  int last_guessed_ = 0;  // in the latest pass
  int last_accepted_ = 0;
};

// What a generation's next step would do, stage by stage. The session's logits must be ready.
absl::StatusOr<Trace> InspectNext(const Decoder& decoder, const Session& session,
                                  const SamplingOptions& sampling, const InspectOptions& inspect,
                                  std::span<const float> processed = {});

}  // namespace nextword
