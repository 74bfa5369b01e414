#include "to_js.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "js_values.h"

namespace nextword::wasm {

namespace {

const char* ErrorCode(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kDataLoss:
      return "bad-model";
    case absl::StatusCode::kUnimplemented:
      return "unsupported";
    case absl::StatusCode::kResourceExhausted:
      return "out-of-memory";
    case absl::StatusCode::kOutOfRange:
      return "context-full";
    case absl::StatusCode::kNotFound:
      return "unrecorded";
    default:
      return "invalid-argument";
  }
}

val ReasonToJs(std::optional<FinishReason> reason) {
  static constexpr std::array kNames = {"eos", "stop", "length", "context-full", "unrecorded"};
  return reason ? val(kNames[static_cast<size_t>(*reason)]) : val::undefined();
}

val StageToJs(const TraceStage& stage) {
  const auto candidate = [](const TraceCandidate& token) {
    return Object({{"id", val(token.id)},
                   {"logit", token.logit},
                   {"probability", token.probability},
                   {"cumulative", token.cumulative},
                   {"kept", val(token.kept)}});
  };
  return Object({{"name", String(stage.name)},
                 {"kept", val(stage.kept)},
                 {"keptMass", stage.kept_mass},
                 {"entropy", stage.entropy},
                 {"top", Array(stage.top, candidate)}});
}

}  // namespace

val ToJs(const absl::Status& status) {
  if (status.ok()) return val::undefined();
  val error = val::global("Error").new_(String(status.message()));
  error.set("code", val(ErrorCode(status.code())));
  if (status.code() == absl::StatusCode::kOutOfRange ||
      status.code() == absl::StatusCode::kFailedPrecondition) {
    const auto [needed, available] = CountsOf(status);
    error.set("details", Object({{"needed", needed}, {"available", available}}));
  }
  return error;
}

val ToJs(bool value) { return val(value); }
val ToJs(const Text& text) { return String(text.utf8); }
val ToJs(std::span<const uint8_t> bytes) { return TypedArray(bytes); }
val ToJs(std::span<const TokenId> tokens) { return TypedArray(tokens); }
val ToJs(std::span<const float> values) { return TypedArray(values); }

val ToJs(const Vocabulary& vocabulary) {
  std::string bytes;
  std::vector<int32_t> ends(vocabulary.size);
  std::vector<uint8_t> control(vocabulary.size);
  const std::span<const TokenId> end_tokens = vocabulary.tokenizer->end_tokens();
  for (TokenId token = 0; token < vocabulary.size; ++token) {
    if (vocabulary.tokenizer->IsControl(token) || std::ranges::count(end_tokens, token) > 0)
      control[token] = 1;
    bytes += vocabulary.tokenizer->Bytes(token);
    ends[token] = static_cast<int32_t>(bytes.size());
  }
  return Object({{"bytes", Bytes(bytes)}, {"ends", ToJs(ends)}, {"control", ToJs(control)}});
}

val ToJs(const ChatTemplate& chat_template) {
  return Object({{"source", String(chat_template.source)},
                 {"bosToken", String(chat_template.bos_token)},
                 {"eosToken", String(chat_template.eos_token)},
                 {"controlTokens", Array(chat_template.control_tokens, String)}});
}

val ToJs(const ModelFacts& facts) {
  val sampling = val::object();
  for (const Advice& advice : facts.info.sampling) sampling.set(advice.option, advice.value);
  return Object({{"name", String(facts.info.name)},
                 {"architecture", String(facts.info.architecture)},
                 {"quantization", String(facts.info.quantization)},
                 {"vocabSize", val(facts.vocab_size)},
                 {"contextLength", val(facts.context_length)},
                 {"eosIds", Array(facts.end_tokens, [](TokenId token) { return val(token); })},
                 {"sampling", std::move(sampling)},
                 {"fingerprint", String(facts.info.fingerprint)},
                 {"kvFingerprint", String(facts.info.kv_fingerprint)}});
}

val ToJs(const Step& step) {
  const auto likely = [](const TokenLogprob& token) {
    return Object({{"id", val(token.id)}, {"logprob", token.logprob}});
  };
  return Object({{"id", val(step.id)},
                 {"logprob", step.stats.logprob},
                 {"endLogprob", Optional(step.end_logprob)},
                 {"rank", val(step.stats.rank)},
                 {"cumulative", step.stats.cumulative},
                 {"entropy", step.stats.entropy},
                 {"topLogprobs", Array(step.stats.top_logprobs, likely)},
                 {"delta", String(step.delta)},
                 {"reasoningDelta", step.reasoning_delta ? String(*step.reasoning_delta) : val::undefined()},
                 {"finishReason", ReasonToJs(step.finish_reason)}});
}

val ToJs(std::span<const Step> steps) {
  return Array(steps, [](const Step& step) { return ToJs(step); });
}

val ToJs(const Outcome& outcome) {
  const Usage& usage = outcome.usage;
  val counts = Object({{"promptTokens", val(usage.prompt_tokens)},
                       {"cachedTokens", val(usage.cached_tokens)},
                       {"newTokens", val(usage.new_tokens)},
                       {"guessed", val(usage.guessed)},
                       {"accepted", val(usage.accepted)}});
  return Object({{"finishReason", ReasonToJs(outcome.finish_reason)}, {"usage", std::move(counts)}});
}

val ToJs(const Trace& trace) {
  const auto count = [](const TokenCount& token) {
    return Object({{"id", val(token.id)}, {"count", val(token.count)}});
  };
  return Object({{"stages", Array(trace.stages, StageToJs)},
                 {"probabilities", ToJs(trace.probabilities)},
                 {"draw", Optional(trace.draw)},
                 {"chosen", Object({{"id", val(trace.chosen)}})},
                 {"counts", trace.counts ? Array(*trace.counts, count) : val::undefined()}});
}

val ToJs(std::span<const BeamNode> nodes) {
  static constexpr std::array kStates = {"live", "pruned", "done"};
  return Array(nodes, [](const BeamNode& node) {
    return Object({{"id", val(node.id)},
                   {"parent", Optional(node.parent)},
                   {"token", val(node.token)},
                   {"logprob", node.logprob},
                   {"score", node.score},
                   {"state", val(kStates[static_cast<size_t>(node.state)])}});
  });
}

val ToJs(std::span<const BeamResult> results) {
  return Array(results, [](const BeamResult& result) {
    return Object({{"steps", ToJs(result.steps)},
                   {"score", result.score},
                   {"finishReason", ReasonToJs(result.finish_reason)}});
  });
}

val ToJs(std::span<const ChoiceChance> chances) {
  return Array(chances, [](const ChoiceChance& chance) {
    return Object({{"probability", chance.probability}, {"logprob", chance.logprob}});
  });
}

val ToJs(std::span<const LayerInternals> layers) {
  const auto likely = [](const TokenLogprob& token) {
    return Object({{"id", val(token.id)}, {"probability", std::exp(token.logprob)}});
  };
  return Array(layers, [&](const LayerInternals& layer) {
    return Object({{"attention", Array(layer.attention, TypedArray<float>)},
                   {"top", Array(layer.top, likely)},
                   {"entropy", layer.entropy}});
  });
}

}  // namespace nextword::wasm
