// What only the writers of model files need, so that nobody fetches it to generate text.
#include <emscripten/bind.h>

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "../converted.h"
#include "../js_values.h"
#include "base/thread_pool.h"
#include "calibration/feasibility.h"
#include "gguf/header_parser.h"
#include "kernels/quantize.h"
#include "model/recording_curve.h"
#include "model/recording_writer.h"
#include "model/tensor_table.h"

namespace nextword::wasm {
namespace {

using Bytes = std::vector<uint8_t>;
using Tokens = std::vector<TokenId>;

absl::StatusOr<Bytes> Quantize(const Bytes& bytes, uint32_t from_id, uint32_t to_id) {
  ASSIGN_OR_RETURN(const WeightType from, WeightTypeFromId(from_id));
  ASSIGN_OR_RETURN(const WeightType to, WeightTypeFromId(to_id));
  ThreadPool pool(1);
  return Requantize(bytes, from, to, pool);
}

absl::StatusOr<GgufHeader> ParseHeader(std::span<const uint8_t> bytes) {
  HeaderParser parser({});
  RETURN_IF_ERROR(parser.Consume(bytes));
  if (!parser.done()) return parser.Unfinished();
  return parser.header();
}

// The tensors that the loader would take with these settings, as the Slots of web/lib/checkpoint/encoder.ts.
val ListSlots(const Bytes& bytes, int vocab_size) {
  const absl::StatusOr<GgufHeader> header = ParseHeader(bytes);
  const absl::StatusOr<ModelConfig> config = header.ok() ? ReadConfig(header->metadata) : header.status();
  if (!config.ok()) return ToJs(config.status());
  Weights weights;
  const TensorTable table(*config, vocab_size, weights);
  return Array(table.slots(), [&](const TensorSlot& slot) {
    return Object({{"name", String(slot.name)},
                   {"rows", val(slot.rows == kRowPerToken ? vocab_size : slot.rows)},
                   {"columns", val(slot.columns)},
                   {"isMatrix", val(slot.matrix != nullptr)},
                   {"required", val(slot.required)}});
  });
}

absl::Status CheckCalibration(const Bytes& bytes, int passages, int passage_tokens, double machine_bytes) {
  ASSIGN_OR_RETURN(const GgufHeader header, ParseHeader(bytes));
  return CheckFeasible(header, passages, passage_tokens, machine_bytes);
}

Bytes EncodeCurve(const std::vector<float>& sorted, int detail) { return LogitCurve::Encode(sorted, detail); }

void AddPrompt(RecordingWriter& writer, const Text& text, const Tokens& tokens) {
  writer.AddPrompt(text.utf8, tokens);
}

// `tokens` holds pairs of a rank and a Token.
bool PutRow(RecordingWriter& writer, const Tokens& text, const Bytes& curve, const val& tokens, int limit) {
  std::map<int, RecordingWriter::Name> names;
  for (const val& pair : emscripten::vecFromJSArray<val>(tokens))
    names[pair[0].as<int>()] = {pair[1]["id"].as<TokenId>(), pair[1]["bytes"].as<Bytes>()};
  return writer.Put(text, curve, names, limit);
}

EMSCRIPTEN_BINDINGS(encoder) {
  emscripten::register_type<Text>("string");
  emscripten::register_type<Bytes>("Uint8Array");
  emscripten::register_type<Tokens>("ArrayLike<number>");
  emscripten::register_type<std::vector<float>>("ArrayLike<number>");
  emscripten::register_type<absl::Status>("Error | undefined");
  emscripten::register_type<absl::StatusOr<Bytes>>("Error | Uint8Array");

  emscripten::function("quantize", &Quantize);
  emscripten::function("listSlots", &ListSlots);
  emscripten::function("checkCalibration", &CheckCalibration);
  emscripten::function("encodeCurve", &EncodeCurve);
  emscripten::class_<RecordingWriter>("RecordingWriter")
      .constructor<int, int, Tokens>()
      .function("addPrompt", &AddPrompt)
      .function("put", &PutRow)
      .function("growth", &RecordingWriter::growth)
      .function("body", &RecordingWriter::Body);
}

}  // namespace
}  // namespace nextword::wasm
