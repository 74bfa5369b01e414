// Arguments from JavaScript. web/lib has checked their types, so these cannot fail; the core checks ranges.
#pragma once

#include <emscripten/val.h>

#include <cstdint>
#include <string>
#include <vector>

#include "decoding/beam_search.h"
#include "decoding/generation.h"
#include "model/loader.h"
#include "model/table_model.h"
#include "sampling/sampler.h"
#include "tokenizer/tokenizer.h"

namespace nextword::wasm {

// A JavaScript string as UTF-8. Unlike Embind's std::string, it mends lone surrogates and keeps a leading
// BOM.
struct Text {
  std::string utf8;
};

void Read(const emscripten::val& from, Text& to);
void Read(const emscripten::val& from, std::vector<uint8_t>& to);
void Read(const emscripten::val& from, std::vector<TokenId>& to);
void Read(const emscripten::val& from, std::vector<std::vector<TokenId>>& to);
void Read(const emscripten::val& from, std::vector<float>& to);
void Read(const emscripten::val& from, std::vector<ByteRange>& to);
void Read(const emscripten::val& from, std::vector<TableRow>& to);
void Read(const emscripten::val& from, LoadOptions& to);
void Read(const emscripten::val& from, SamplingOptions& to);
void Read(const emscripten::val& from, InspectOptions& to);
void Read(const emscripten::val& from, GenerationOptions& to);
void Read(const emscripten::val& from, BeamOptions& to);

}  // namespace nextword::wasm
