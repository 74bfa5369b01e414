#include "from_js.h"

#include <utility>

#include "js_values.h"

namespace nextword::wasm {

namespace {

void ReadPenalties(const val& from, Penalties& to) {
  if (const val biases = from["logitBias"]; !biases.isUndefined()) {
    to.logit_bias = List(Entries(biases), [](const val& entry) {
      return TokenBias{val::global("Number")(entry[0]).as<TokenId>(), Number(entry[1])};
    });
  }
  Option(from, "repetitionPenalty", to.repetition_penalty);
  Option(from, "frequencyPenalty", to.frequency_penalty);
  Option(from, "presencePenalty", to.presence_penalty);
  Option(from, "noRepeatNgramSize", to.no_repeat_ngram_size);
}

}  // namespace

void Read(const val& from, Text& to) { to.utf8 = Utf8(from); }
void Read(const val& from, std::vector<uint8_t>& to) {
  to = emscripten::convertJSArrayToNumberVector<uint8_t>(from);
}
void Read(const val& from, std::vector<TokenId>& to) {
  to = emscripten::convertJSArrayToNumberVector<TokenId>(from);
}
void Read(const val& from, std::vector<float>& to) {
  to = emscripten::convertJSArrayToNumberVector<float>(from);
}

void Read(const val& from, std::vector<ByteRange>& to) {
  const std::vector<TokenId> bounds = emscripten::convertJSArrayToNumberVector<TokenId>(from);
  for (size_t i = 1; i < bounds.size(); i += 2) {
    to.push_back({static_cast<size_t>(bounds[i - 1]), static_cast<size_t>(bounds[i])});
  }
}

void Read(const val& from, std::vector<TableRow>& to) {
  const auto entry = [](const val& pair) { return TableRow::Entry{Utf8(pair[0]), Number(pair[1])}; };
  to = List(Entries(from),
            [&](const val& row) { return TableRow{Utf8(row[0]), List(Entries(row[1]), entry)}; });
}

void Read(const val& from, LoadOptions& to) {
  Option(from, "contextLength", to.context_length);
  Option(from, "kvCapacity", to.kv_capacity);
  Option(from, "fileSize", to.file_size);
  Option(from, "memoryLimit", to.memory_limit);
  if (Is(from["precision"], "f32")) to.precision = Precision::kF32;
}

void Read(const val& from, SamplingOptions& to) {
  ReadPenalties(from, to);
  Option(from, "temperature", to.temperature);
  Option(from, "topK", to.top_k);
  Option(from, "topP", to.top_p);
  ListOption(from, "conformal", to.conformal,
             [](const val& bin) { return ConformalBin{Number(bin["maxEntropy"]), Number(bin["topP"])}; });
  Option(from, "minP", to.min_p);
  Option(from, "typicalP", to.typical_p);
  Option(from, "epsilonCutoff", to.epsilon_cutoff);
  Option(from, "etaCutoff", to.eta_cutoff);
  ListOption(from, "order", to.order, [](const val& name) { return *ParseStageName(Utf8(name)); });
  Option(from, "seed", to.seed);
}

void Read(const val& from, InspectOptions& to) {
  Option(from, "top", to.top);
  Option(from, "draw", to.draw);
  Option(from, "draws", to.draws);
}

void Read(const val& from, GenerationOptions& to) {
  Read(from, to.sampling);
  Option(from, "topLogprobs", to.top_logprobs);
  Option(from, "maxTokens", to.max_tokens);
  Option(from, "draw", to.draw);
  ListOption(from, "stop", to.stop, Utf8);
  to.ignore_eos = from["ignoreEos"].isTrue();
  if (Is(from["speculate"], "lookup")) to.speculation = Speculation::kLookup;
  if (Is(from["speculate"], "draft")) to.speculation = Speculation::kDraft;
  if (const val forced = from["forced"]; !forced.isUndefined()) Read(forced, to.forced.emplace());
}

void Read(const val& from, BeamOptions& to) {
  ReadPenalties(from, to);
  Option(from, "numBeams", to.num_beams);
  Option(from, "lengthPenalty", to.length_penalty);
  Option(from, "maxTokens", to.max_tokens);
  ListOption(from, "stop", to.stop, Utf8);
  to.early_stopping = from["earlyStopping"].isTrue();
}

}  // namespace nextword::wasm
