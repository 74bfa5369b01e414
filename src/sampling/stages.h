// The table of the sampler's stages. Checks, the loop that runs them and the bindings all go by it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "sampling/distribution.h"
#include "sampling/options.h"

namespace nextword {

// Which field of a Setting a stage reads.
enum class Shape : uint8_t { kNumber, kBiases, kBins, kDry };

struct Range {
  Shape shape;
  bool (*holds)(double number) = nullptr;  // false for NaN
  const char* description = nullptr;
};

struct StageInput {
  Distribution& distribution;
  const Setting& setting;
  const History& history;
};

struct Stage {
  const char* name;  // of its option in the API
  Range range;
  void (*run)(const StageInput& input);
};

// In the default order.
std::span<const Stage> Stages();

// A stage that is on.
struct PlannedStage {
  const Stage* stage;
  const Setting* setting;

  // It is an error if no token is left.
  absl::Status Run(Distribution& distribution, const History& history) const;
};

// Checks the options, and lists the stages that are on in the order in which they run. An error names the
// option as the API spells it.
absl::StatusOr<std::vector<PlannedStage>> PlanStages(const SamplingOptions& options, int vocab_size);

// Runs before all stages. It is an error if no token is left.
absl::Status RunConstraint(Distribution& distribution, const Allowed& allowed);

bool IsGreedy(const SamplingOptions& options);

// `owner` is the option or argument that holds the token.
absl::Status CheckToken(std::string_view owner, TokenId token, int vocab_size);

}  // namespace nextword
