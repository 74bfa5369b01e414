// Recordings: web/lib/worker/recording.ts reads them, and web/cli/record.ts makes them.
#include <emscripten/bind.h>

#include <memory>
#include <utility>
#include <vector>

#include "converted.h"
#include "model.h"
#include "model/recording.h"
#include "model/recording_curve.h"

namespace nextword::wasm {
namespace {

Made<Model> MakeRecording(const std::vector<uint8_t>& body) {
  ASSIGN_OR_RETURN(LoadedModel loaded, ReadRecording(body));
  return std::make_unique<Model>(std::move(loaded));
}

std::vector<uint8_t> EncodeCurve(const std::vector<float>& sorted, int detail) {
  return LogitCurve::Encode(sorted, detail);
}

EMSCRIPTEN_BINDINGS(recording) {
  emscripten::function("makeRecording", &MakeRecording);
  emscripten::function("encodeCurve", &EncodeCurve);
}

}  // namespace
}  // namespace nextword::wasm
