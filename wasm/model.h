#pragma once

#include <memory>
#include <span>
#include <utility>

#include "base/status.h"
#include "decoding/decoder.h"
#include "decoding/engine.h"
#include "model/loader.h"
#include "sampling/sampler.h"

namespace nextword::wasm {

struct ModelFacts {
  ModelInfo info;
  int vocab_size;
  int context_length;
  std::span<const TokenId> end_tokens;
};

// Owns a loaded model and the parts that decode with it.
class Model {
 public:
  explicit Model(LoadedModel loaded)
      : loaded_(std::move(loaded)), engine_(*loaded_.model, *loaded_.tokenizer) {}

  ModelFacts facts() const;
  Tokenizer& tokenizer() { return *loaded_.tokenizer; }
  Engine& engine() { return engine_; }
  Decoder decoder() { return {tokenizer(), sampler_, engine_, draft_}; }

  // `draft` must outlive this model's sessions.
  absl::Status UseDraft(Model& draft);

 private:
  LoadedModel loaded_;
  Sampler sampler_;
  Engine engine_;
  Engine* draft_ = nullptr;
};

}  // namespace nextword::wasm
