// The exact chances of whole choices. They form a tree of tokens, and each place in it is read once.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "decoding/decoder.h"
#include "decoding/session.h"
#include "sampling/distribution.h"

namespace nextword {

struct ChoiceChance {
  double logprob;      // that the text goes on with this choice, and with no longer one
  double probability;  // scaled so that the choices sum to 1
};

class Choosing {
 public:
  using Choices = std::vector<std::vector<TokenId>>;

  // The prompt must outlive the job, and stays as it is.
  static absl::StatusOr<std::unique_ptr<Choosing>> Start(const Decoder& decoder, Session& prompt,
                                                         Choices choices);

  bool done() const { return reading_.empty(); }

  // True when Advance() can run. Otherwise run a pass of the engine and ask again.
  absl::StatusOr<bool> Prepare();
  absl::Status Advance();

  // In the order of the choices.
  absl::StatusOr<std::vector<ChoiceChance>> results() const;

 private:
  // The choices that share their first `depth` tokens, and go on.
  struct Branch {
    std::shared_ptr<Session> session;  // holds those tokens; while the branch waits, all but the last
    std::vector<int> members;
    size_t depth;
    int within;  // the longest choice that these tokens start with, or -1
  };

  Choosing(const LanguageModel& model, Choices choices);

  absl::Status Split(const Branch& branch);
  void Begin(Branch branch);

  const LanguageModel& model_;
  Choices choices_;
  std::vector<double> logprobs_;  // that the text starts with each choice
  std::vector<int> parents_;      // the longest other choice that each starts with, or -1
  std::vector<Branch> reading_;
  std::vector<Branch> waiting_;  // the last goes first, so that few parents stay alive
  Distribution distribution_;
};

}  // namespace nextword
