// The settings of the sampler. A stage runs when its option is present. Numbers are doubles, as JavaScript
// gives them, so that Validate() sees a fractional or huge count before anything rounds it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/token.h"

namespace nextword {

// In the default order.
enum class StageKind : uint8_t {
  kLogitBias,
  kRepetitionPenalty,
  kFrequencyPenalty,
  kPresencePenalty,
  kNoRepeatNgramSize,
  kTemperature,
  kTopK,
  kTopP,
  kConformal,
  kMinP,
  kTypicalP,
  kEpsilonCutoff,
  kEtaCutoff,
};

// A stage is named after its option in the API, such as "topP".
std::string_view StageName(StageKind stage);
absl::StatusOr<StageKind> ParseStageName(std::string_view name);

struct TokenBias {
  TokenId token;
  double bias;  // -infinity bans the token
};

struct ConformalBin {
  double max_entropy;  // in bits
  double top_p;
};

struct Penalties {
  std::optional<std::vector<TokenBias>> logit_bias;
  std::optional<double> repetition_penalty;
  std::optional<double> frequency_penalty;
  std::optional<double> presence_penalty;
  std::optional<double> no_repeat_ngram_size;
};

struct SamplingOptions : Penalties {
  std::optional<double> temperature;
  std::optional<double> top_k;
  std::optional<double> top_p;
  std::optional<std::vector<ConformalBin>> conformal;
  std::optional<double> min_p;
  std::optional<double> typical_p;
  std::optional<double> epsilon_cutoff;
  std::optional<double> eta_cutoff;
  std::vector<StageKind> order;  // these swap among their own places; the rest stay
  uint32_t seed = 0;

  bool greedy() const { return temperature == 0.0; }
};

// The text so far. Frequency and presence penalties count only the tokens after the prompt.
struct History {
  std::span<const TokenId> tokens;
  int prompt_length = 0;
};

// `owner` is the option or argument that holds the token.
absl::Status CheckToken(std::string_view owner, TokenId token, int vocab_size);

// The error names the option as the API spells it.
absl::Status Validate(const SamplingOptions& options, int vocab_size);

// The stages that are on, in the order in which they run. The options must be valid.
std::vector<StageKind> StagesInOrder(const SamplingOptions& options);

}  // namespace nextword
