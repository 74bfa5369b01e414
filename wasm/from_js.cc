#include "from_js.h"

#include <memory>
#include <utility>

#include "js_values.h"

namespace nextword::wasm {

namespace {

TokenBias ReadBias(const val& entry) {
  return {val::global("Number")(entry[0]).as<TokenId>(), Number(entry[1])};
}

ConformalBin ReadBin(const val& bin) { return {Number(bin["maxEntropy"]), Number(bin["topP"])}; }

Setting ReadSetting(const Stage& stage, const val& from) {
  Setting to{.stage = stage.name};
  switch (stage.range.shape) {
    case Shape::kNumber:
      to.number = Number(from);
      break;
    case Shape::kBiases:
      to.biases = List(Entries(from), ReadBias);
      break;
    case Shape::kBins:
      to.bins = List(from, ReadBin);
      break;
    case Shape::kDry:
      Option(from, "multiplier", to.dry.multiplier);
      Option(from, "base", to.dry.base);
      Option(from, "allowedLength", to.dry.allowed_length);
      ListOption(from, "breakers", to.dry.breakers, Utf8);
      break;
  }
  return to;
}

}  // namespace

void Read(const val& from, Text& to) { to.utf8 = Utf8(from); }
// A model's whole file comes this way. Built for size, a vector would first clear itself byte by byte.
void Read(const val& from, std::vector<uint8_t>& to) {
  const auto size = from["length"].as<size_t>();
  const auto copy = std::make_unique_for_overwrite<uint8_t[]>(size);  // NOLINT(modernize-avoid-c-arrays)
  val(emscripten::typed_memory_view(size, copy.get())).call<void>("set", from);
  to = std::vector(copy.get(), copy.get() + size);
}
void Read(const val& from, std::vector<TokenId>& to) {
  to = emscripten::convertJSArrayToNumberVector<TokenId>(from);
}
void Read(const val& from, std::vector<std::vector<TokenId>>& to) {
  to = List(from, emscripten::convertJSArrayToNumberVector<TokenId>);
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
  Option(from, "canRetry", to.can_retry);
  if (Is(from["precision"], "f32")) to.precision = Precision::kF32;
}

void Read(const val& from, SamplingOptions& to) {
  for (const Stage& stage : Stages()) {
    if (const val value = from[stage.name]; !value.isUndefined())
      to.settings.push_back(ReadSetting(stage, value));
  }
  ListOption(from, "order", to.order, Utf8);
  Option(from, "seed", to.seed);
  to.greedy_when_held = from["greedyWhenHeld"].isTrue();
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
  Read(from, to.penalties);
  Option(from, "numBeams", to.num_beams);
  Option(from, "lengthPenalty", to.length_penalty);
  Option(from, "margin", to.margin);
  Option(from, "maxTokens", to.max_tokens);
  ListOption(from, "stop", to.stop, Utf8);
  to.early_stopping = from["earlyStopping"].isTrue();
}

}  // namespace nextword::wasm
