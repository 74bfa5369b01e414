// What only the command needs to write its files, so that no page fetches it.
#include <emscripten/bind.h>

#include <cstdint>
#include <map>
#include <vector>

#include "../converted.h"
#include "calibration/feasibility.h"
#include "model/recording_curve.h"
#include "model/recording_writer.h"
#include "parse_header.h"

namespace nextword::wasm {
namespace {

using emscripten::val;
using Bytes = std::vector<uint8_t>;
using Tokens = std::vector<TokenId>;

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

EMSCRIPTEN_BINDINGS(command) {
  emscripten::register_type<Text>("string");
  emscripten::register_type<Bytes>("Uint8Array");
  emscripten::register_type<Tokens>("ArrayLike<number>");
  emscripten::register_type<std::vector<float>>("ArrayLike<number>");
  emscripten::register_type<absl::Status>("Error | undefined");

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
