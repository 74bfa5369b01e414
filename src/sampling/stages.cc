#include "sampling/stages.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "sampling/dry.h"
#include "sampling/penalties.h"
#include "sampling/temperature.h"
#include "sampling/truncation.h"

namespace nextword {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr size_t kMaxBreakers = 64;
constexpr size_t kMaxBreakerBytes = 40;  // llama.cpp ignores the rest

constexpr Range Number(bool (*holds)(double), const char* description) {
  return {Shape::kNumber, holds, description};
}

constexpr Range kFinite = Number([](double x) { return std::isfinite(x); }, "a finite number");
constexpr Range kPositive =
    Number([](double x) { return x > 0 && x < kInfinity; }, "a finite number above 0");
constexpr Range kNotNegative =
    Number([](double x) { return x >= 0 && x < kInfinity; }, "a finite number, 0 or more");
constexpr Range kAtLeastOne =
    Number([](double x) { return x >= 1 && x < kInfinity; }, "a finite number, 1 or more");
constexpr Range kShare = Number([](double x) { return x >= 0 && x <= 1; }, "a number from 0 to 1");
constexpr Range kCount = Number([](double x) { return x >= 0 && x < kInfinity && x == std::floor(x); },
                                "a whole number, 0 or more");
constexpr Range kBias = Number([](double x) { return x < kInfinity; }, "a finite number or -Infinity");

int ToCount(double count) {
  return static_cast<int>(std::min<double>(count, std::numeric_limits<int>::max()));
}

// It yields to a constraint, which may leave no way on but a repeat.
void NoRepeatUnlessForced(const StageInput& in) {
  std::optional<Distribution> before;
  if (in.history.allowed != nullptr) before = in.distribution;
  NoRepeatNgram(in.distribution, ToCount(in.setting.number), in.history.tokens);
  if (before && in.distribution.empty()) in.distribution = *std::move(before);
}

using In = const StageInput&;

constexpr auto kStages = std::to_array<Stage>({
    {"logitBias", {Shape::kBiases}, [](In in) { LogitBias(in.distribution, in.setting.biases); }},
    {"repetitionPenalty", kPositive,
     [](In in) { RepetitionPenalty(in.distribution, in.setting.number, in.history.tokens); }},
    {"frequencyPenalty", kFinite,
     [](In in) { FrequencyPenalty(in.distribution, in.setting.number, in.history.generated()); }},
    {"presencePenalty", kFinite,
     [](In in) { PresencePenalty(in.distribution, in.setting.number, in.history.generated()); }},
    {"dry", {Shape::kDry}, [](In in) { Dry(in.distribution, in.setting.dry, in.history); }},
    {"noRepeatNgramSize", kCount, NoRepeatUnlessForced},
    {"temperature", kNotNegative, [](In in) { Temperature(in.distribution, in.setting.number); }},
    {"topNSigma", kNotNegative, [](In in) { TopNSigma(in.distribution, in.setting.number); }},
    {"topK", kCount, [](In in) { TopK(in.distribution, ToCount(in.setting.number)); }},
    {"topP", kShare, [](In in) { TopP(in.distribution, in.setting.number); }},
    {"conformal", {Shape::kBins}, [](In in) { ConformalTopP(in.distribution, in.setting.bins); }},
    {"minP", kShare, [](In in) { MinP(in.distribution, in.setting.number); }},
    {"typicalP", kShare, [](In in) { Typical(in.distribution, in.setting.number); }},
    {"epsilonCutoff", kShare, [](In in) { EpsilonCutoff(in.distribution, in.setting.number); }},
    {"etaCutoff", kShare, [](In in) { EtaCutoff(in.distribution, in.setting.number); }},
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

absl::Status CheckDry(const DrySettings& dry) {
  RETURN_IF_ERROR(CheckRange("dry.multiplier", dry.multiplier, kNotNegative));
  RETURN_IF_ERROR(CheckRange("dry.base", dry.base, kAtLeastOne));
  RETURN_IF_ERROR(CheckRange("dry.allowedLength", dry.allowed_length, kCount));
  const auto fits = [](const std::string& text) { return !text.empty() && text.size() <= kMaxBreakerBytes; };
  if (!dry.breakers || (dry.breakers->size() <= kMaxBreakers && std::ranges::all_of(*dry.breakers, fits))) {
    return absl::OkStatus();
  }
  return InvalidArgument("dry.breakers may hold ", kMaxBreakers, " texts, each of 1 to ", kMaxBreakerBytes,
                         " bytes");
}

absl::Status Check(const Stage& stage, const Setting& setting, int vocab_size) {
  switch (stage.range.shape) {
    case Shape::kNumber:
      return CheckRange(stage.name, setting.number, stage.range);
    case Shape::kBiases:
      return CheckBiases(setting.biases, vocab_size);
    case Shape::kBins:
      return CheckBins(setting.bins);
    case Shape::kDry:
      return CheckDry(setting.dry);
  }
}

absl::StatusOr<const Stage*> FindStage(std::string_view name) {
  for (const Stage& stage : kStages) {
    if (stage.name == name) return &stage;
  }
  return InvalidArgument("there is no stage called \"", name, "\"");
}

const Setting* FindSetting(const SamplingOptions& options, std::string_view name) {
  const auto found = std::ranges::find(options.settings, name, &Setting::stage);
  return found == options.settings.end() ? nullptr : &*found;
}

}  // namespace

std::span<const Stage> Stages() { return kStages; }

absl::Status PlannedStage::Run(Distribution& distribution, const History& history) const {
  stage->run({distribution, *setting, history});
  if (distribution.empty()) return InvalidArgument(stage->name, " bans every token that is left");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<PlannedStage>> PlanStages(const SamplingOptions& options, int vocab_size) {
  for (const Setting& setting : options.settings) {
    ASSIGN_OR_RETURN(const Stage* stage, FindStage(setting.stage));
    RETURN_IF_ERROR(Check(*stage, setting, vocab_size));
  }
  std::vector<const Stage*> named;
  for (const std::string& name : options.order) {
    ASSIGN_OR_RETURN(const Stage* stage, FindStage(name));
    if (std::ranges::count(named, stage) > 0) return InvalidArgument("order names ", name, " more than once");
    named.push_back(stage);
  }

  std::vector<PlannedStage> plan;
  auto next_named = named.begin();
  for (const Stage& place : kStages) {
    const Stage* stage = std::ranges::count(named, &place) > 0 ? *next_named++ : &place;
    if (const Setting* setting = FindSetting(options, stage->name)) plan.push_back({stage, setting});
  }
  return plan;
}

absl::Status RunConstraint(Distribution& distribution, const Allowed& allowed) {
  distribution.KeepOnly(allowed.mask);
  if (!distribution.empty()) return absl::OkStatus();
  if (!allowed.last_resort)
    return InvalidArgument("The model gives no chance to any token that the constraint allows here.");
  distribution.Restore(*allowed.last_resort);
  return absl::OkStatus();
}

bool IsGreedy(const SamplingOptions& options) {
  const Setting* temperature = FindSetting(options, "temperature");
  return temperature != nullptr && temperature->number == 0;
}

absl::Status CheckToken(std::string_view owner, TokenId token, int vocab_size) {
  if (token >= 0 && token < vocab_size) return absl::OkStatus();
  return InvalidArgument(owner, ": the token id ", token, " is out of range, which is 0 to ", vocab_size - 1,
                         ".");
}

}  // namespace nextword
