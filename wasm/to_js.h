// Results for JavaScript, in the shapes of web/lib/protocol.ts. All are copies, never views of our memory.
#pragma once

#include <emscripten/val.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/status.h"
#include "decoding/beam_search.h"
#include "decoding/choosing.h"
#include "decoding/internals.h"
#include "decoding/step.h"
#include "from_js.h"
#include "model.h"
#include "sampling/trace.h"

namespace nextword::wasm {

// The bytes of each of the first `size` token ids.
struct Vocabulary {
  const Tokenizer* tokenizer;
  int size;
};

emscripten::val ToJs(const absl::Status& status);  // undefined, or an Error with the API's `code`
emscripten::val ToJs(bool value);
emscripten::val ToJs(const Text& text);
emscripten::val ToJs(std::span<const uint8_t> bytes);
emscripten::val ToJs(std::span<const TokenId> tokens);
emscripten::val ToJs(std::span<const float> values);
emscripten::val ToJs(const Vocabulary& vocabulary);
emscripten::val ToJs(const ChatTemplate& chat_template);
emscripten::val ToJs(const ModelFacts& facts);
emscripten::val ToJs(const Step& step);
emscripten::val ToJs(std::span<const Step> steps);
emscripten::val ToJs(const Outcome& outcome);
emscripten::val ToJs(const Trace& trace);
emscripten::val ToJs(std::span<const BeamNode> nodes);
emscripten::val ToJs(std::span<const BeamResult> results);
emscripten::val ToJs(std::span<const ChoiceChance> chances);
emscripten::val ToJs(std::span<const LayerInternals> layers);

// JavaScript owns the object from here on.
template <typename T>
emscripten::val ToJs(std::unique_ptr<T> object) {
  return emscripten::val(std::move(object));
}

template <typename T>
emscripten::val ToJs(absl::StatusOr<T> result) {
  return result.ok() ? ToJs(*std::move(result)) : ToJs(result.status());
}

}  // namespace nextword::wasm
