#include "sampling/sampler.h"

#include <algorithm>
#include <limits>

#include "sampling/draw.h"
#include "sampling/penalties.h"
#include "sampling/temperature.h"
#include "sampling/truncation.h"

namespace nextword {
namespace {

constexpr int kMaxDraws = 10'000'000;

int ToCount(double count) {
  return static_cast<int>(std::min<double>(count, std::numeric_limits<int>::max()));
}

void Apply(StageKind stage, const SamplingOptions& options, History history, Distribution& distribution) {
  const std::span<const TokenId> text = history.tokens;
  // A session can be rewound into its prompt.
  const auto generated = text.subspan(std::min<size_t>(history.prompt_length, text.size()));
  switch (stage) {
    case StageKind::kLogitBias:
      return LogitBias(distribution, *options.logit_bias);
    case StageKind::kRepetitionPenalty:
      return RepetitionPenalty(distribution, *options.repetition_penalty, text);
    case StageKind::kFrequencyPenalty:
      return FrequencyPenalty(distribution, *options.frequency_penalty, generated);
    case StageKind::kPresencePenalty:
      return PresencePenalty(distribution, *options.presence_penalty, generated);
    case StageKind::kNoRepeatNgramSize:
      return NoRepeatNgram(distribution, ToCount(*options.no_repeat_ngram_size), text);
    case StageKind::kTemperature:
      return Temperature(distribution, *options.temperature);
    case StageKind::kTopK:
      return TopK(distribution, ToCount(*options.top_k));
    case StageKind::kTopP:
      return TopP(distribution, *options.top_p);
    case StageKind::kConformal:
      return ConformalTopP(distribution, *options.conformal);
    case StageKind::kMinP:
      return MinP(distribution, *options.min_p);
    case StageKind::kTypicalP:
      return Typical(distribution, *options.typical_p);
    case StageKind::kEpsilonCutoff:
      return EpsilonCutoff(distribution, *options.epsilon_cutoff);
    case StageKind::kEtaCutoff:
      return EtaCutoff(distribution, *options.eta_cutoff);
  }
}

// Greedy decoding makes no draw.
std::optional<double> DrawFor(const SamplingOptions& options, History history, std::optional<double> given) {
  if (options.greedy()) return std::nullopt;
  return given.value_or(DrawAt(options.seed, history.tokens.size()));
}

TokenId Choose(Distribution& distribution, std::optional<double> draw) {
  return draw ? distribution.TokenAt(*draw).id : distribution.Likeliest(1).front().id;
}

std::vector<TokenLogprob> TopLogprobs(Distribution& distribution, int count) {
  std::vector<TokenLogprob> top;
  for (const Ranked& token : distribution.Likeliest(count)) {
    top.push_back({.id = token.id, .logprob = distribution.Logprob(token.id)});
  }
  return top;
}

}  // namespace

absl::Status RunStage(StageKind stage, const SamplingOptions& options, History history,
                      Distribution& distribution) {
  Apply(stage, options, history, distribution);
  if (distribution.empty()) return InvalidArgument(StageName(stage), " bans every token that is left");
  return absl::OkStatus();
}

absl::Status Sampler::Start(std::span<const float> logits, const SamplingOptions& options, History history,
                            std::optional<double> draw) {
  RETURN_IF_ERROR(distribution_.Reset(logits));
  RETURN_IF_ERROR(Validate(options, distribution_.size()));
  for (const TokenId token : history.tokens)
    RETURN_IF_ERROR(CheckToken("history", token, distribution_.size()));
  if (!draw || (*draw >= 0 && *draw < 1)) return absl::OkStatus();
  return InvalidArgument("draw must be at least 0 and less than 1, not ", *draw);
}

absl::StatusOr<TokenId> Sampler::Sample(std::span<const float> logits, const SamplingOptions& options,
                                        History history, std::optional<double> draw) {
  RETURN_IF_ERROR(Start(logits, options, history, draw));
  for (const StageKind stage : StagesInOrder(options)) {
    RETURN_IF_ERROR(RunStage(stage, options, history, distribution_));
  }
  return Choose(distribution_, DrawFor(options, history, draw));
}

absl::StatusOr<Trace> Sampler::Inspect(std::span<const float> logits, const SamplingOptions& options,
                                       History history, const InspectOptions& inspect) {
  if (inspect.top < 0) return InvalidArgument("top must be 0 or more, not ", inspect.top);
  if (inspect.draws && (*inspect.draws < 0 || *inspect.draws > kMaxDraws)) {
    return InvalidArgument("draws must be from 0 to ", kMaxDraws, ", not ", *inspect.draws);
  }
  RETURN_IF_ERROR(Start(logits, options, history, inspect.draw));

  Trace trace;
  trace.stages.push_back(DescribeStage("model", distribution_, distribution_, inspect.top));
  for (const StageKind stage : StagesInOrder(options)) {
    Distribution before = distribution_;
    RETURN_IF_ERROR(RunStage(stage, options, history, distribution_));
    trace.stages.push_back(DescribeStage(StageName(stage), before, distribution_, inspect.top));
  }
  trace.probabilities.resize(logits.size());
  for (TokenId token = 0; token < distribution_.size(); ++token) {
    trace.probabilities[token] = static_cast<float>(distribution_.Probability(token));
  }
  trace.draw = DrawFor(options, history, inspect.draw);
  trace.chosen = Choose(distribution_, trace.draw);
  if (inspect.draws) {
    trace.counts = CountDraws(distribution_, options.seed, history.tokens.size(), *inspect.draws);
  }
  return trace;
}

absl::StatusOr<TokenStats> Sampler::Describe(std::span<const float> logits, TokenId token, int top_count) {
  RETURN_IF_ERROR(distribution_.Reset(logits));
  RETURN_IF_ERROR(CheckToken("token", token, distribution_.size()));
  if (top_count < 0) return InvalidArgument("topLogprobs must be 0 or more, not ", top_count);
  const auto [rank, cumulative] = distribution_.StandingOf(token);
  return TokenStats{.logprob = distribution_.Logprob(token),
                    .rank = rank,
                    .cumulative = cumulative,
                    .entropy = distribution_.EntropyInBits(),
                    .top_logprobs = TopLogprobs(distribution_, top_count)};
}

absl::StatusOr<std::vector<TokenLogprob>> Sampler::TopTokens(std::span<const float> logits, int count) {
  RETURN_IF_ERROR(distribution_.Reset(logits));
  return TopLogprobs(distribution_, count);
}

absl::StatusOr<std::span<const float>> Sampler::LogSoftmax(std::span<const float> logits) {
  RETURN_IF_ERROR(distribution_.Reset(logits));
  distribution_.Normalize();
  return distribution_.padded_logits().first(logits.size());
}

}  // namespace nextword
