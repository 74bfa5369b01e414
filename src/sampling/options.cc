#include "sampling/options.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace nextword {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Range {
  bool (*holds)(double value);  // false for NaN
  std::string_view description;
};

constexpr Range kFinite{[](double x) { return std::isfinite(x); }, "a finite number"};
constexpr Range kPositive{[](double x) { return x > 0 && x < kInfinity; }, "a finite number above 0"};
constexpr Range kNotNegative{[](double x) { return x >= 0 && x < kInfinity; }, "a finite number, 0 or more"};
constexpr Range kShare{[](double x) { return x >= 0 && x <= 1; }, "a number from 0 to 1"};
constexpr Range kCount{[](double x) { return x >= 0 && x < kInfinity && x == std::floor(x); },
                       "a whole number, 0 or more"};
constexpr Range kBias{[](double x) { return x < kInfinity; }, "a finite number or -Infinity"};

struct StageInfo {
  std::string_view name;
  std::optional<double> SamplingOptions::* number = nullptr;  // null where the option is a list
  const Range* range = nullptr;
};

// Indexed by StageKind.
constexpr auto kStages = std::to_array<StageInfo>({
    {"logitBias"},
    {"repetitionPenalty", &SamplingOptions::repetition_penalty, &kPositive},
    {"frequencyPenalty", &SamplingOptions::frequency_penalty, &kFinite},
    {"presencePenalty", &SamplingOptions::presence_penalty, &kFinite},
    {"noRepeatNgramSize", &SamplingOptions::no_repeat_ngram_size, &kCount},
    {"temperature", &SamplingOptions::temperature, &kNotNegative},
    {"topK", &SamplingOptions::top_k, &kCount},
    {"topP", &SamplingOptions::top_p, &kShare},
    {"conformal"},
    {"minP", &SamplingOptions::min_p, &kShare},
    {"typicalP", &SamplingOptions::typical_p, &kShare},
    {"epsilonCutoff", &SamplingOptions::epsilon_cutoff, &kShare},
    {"etaCutoff", &SamplingOptions::eta_cutoff, &kShare},
});

absl::Status CheckRange(std::string_view name, double value, const Range& range) {
  if (range.holds(value)) return absl::OkStatus();
  return InvalidArgument(name, " must be ", range.description, ", not ", value);
}

absl::Status CheckBiases(std::span<const TokenBias> biases, int vocab_size) {
  for (const auto& [token, bias] : biases) {
    RETURN_IF_ERROR(CheckToken("logitBias", token, vocab_size));
    RETURN_IF_ERROR(CheckRange("each value of logitBias", bias, kBias));
  }
  return absl::OkStatus();
}

absl::Status CheckBins(std::span<const ConformalBin> bins) {
  if (bins.empty()) return InvalidArgument("conformal needs at least one bin");
  double previous = 0;
  for (const auto& [max_entropy, top_p] : bins) {
    if (std::isnan(max_entropy) || max_entropy < previous) {
      return InvalidArgument("each maxEntropy of conformal must be 0 or more, and in rising order");
    }
    RETURN_IF_ERROR(CheckRange("each topP of conformal", top_p, kShare));
    previous = max_entropy;
  }
  return absl::OkStatus();
}

bool IsOn(StageKind stage, const SamplingOptions& options) {
  if (stage == StageKind::kLogitBias) return options.logit_bias.has_value();
  if (stage == StageKind::kConformal) return options.conformal.has_value();
  return (options.*kStages[static_cast<size_t>(stage)].number).has_value();
}

}  // namespace

std::string_view StageName(StageKind stage) { return kStages[static_cast<size_t>(stage)].name; }

absl::StatusOr<StageKind> ParseStageName(std::string_view name) {
  std::string known;
  for (size_t i = 0; i < kStages.size(); ++i) {
    if (kStages[i].name == name) return static_cast<StageKind>(i);
    absl::StrAppend(&known, i == 0 ? "" : ", ", kStages[i].name);
  }
  return InvalidArgument("order names \"", name, "\", but the stages are ", known);
}

absl::Status CheckToken(std::string_view owner, TokenId token, int vocab_size) {
  if (token >= 0 && token < vocab_size) return absl::OkStatus();
  return InvalidArgument(owner, ": the token id ", token, " is out of range, which is 0 to ", vocab_size - 1,
                         ".");
}

absl::Status Validate(const SamplingOptions& options, int vocab_size) {
  for (const auto& [name, number, range] : kStages) {
    if (number == nullptr) continue;
    if (const auto& value = options.*number) RETURN_IF_ERROR(CheckRange(name, *value, *range));
  }
  if (options.logit_bias) RETURN_IF_ERROR(CheckBiases(*options.logit_bias, vocab_size));
  if (options.conformal) RETURN_IF_ERROR(CheckBins(*options.conformal));
  for (const StageKind stage : options.order) {
    if (std::ranges::count(options.order, stage) > 1) {
      return InvalidArgument("order names ", StageName(stage), " more than once");
    }
  }
  return absl::OkStatus();
}

std::vector<StageKind> StagesInOrder(const SamplingOptions& options) {
  std::vector<StageKind> stages;
  auto next_named = options.order.begin();
  for (size_t place = 0; place < kStages.size(); ++place) {
    auto stage = static_cast<StageKind>(place);
    if (std::ranges::count(options.order, stage) > 0) stage = *next_named++;
    if (IsOn(stage, options)) stages.push_back(stage);
  }
  return stages;
}

}  // namespace nextword
