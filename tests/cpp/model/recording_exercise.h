#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "model/recording.h"

namespace nextword {

inline std::vector<float> LogitsAfter(LanguageModel& model, std::span<const TokenId> text) {
  std::vector<float> logits(model.vocab_size());
  float* const row = logits.data();
  Sequence sequence;
  model.Forward({{BatchEntry{&sequence, text, {&row, 1}}}});
  return logits;
}

// Whether any bytes either get "bad-model", or make a model whose tokens and logits a sampler can take.
inline bool RefusedOrSound(std::span<const uint8_t> body) {
  const absl::StatusOr<LoadedModel> loaded = ReadRecording(body);
  if (!loaded.ok()) return absl::IsDataLoss(loaded.status());
  LanguageModel& model = *loaded->model;
  const auto in_range = [&](TokenId token) { return token >= 0 && token < model.vocab_size(); };
  if (!std::ranges::all_of(loaded->tokenizer->end_tokens(), in_range)) return false;

  for (const char* prompt : {"", "the", "the cat", "\xFF"}) {
    std::vector<TokenId> text = loaded->tokenizer->Encode(prompt, /*special=*/false);
    if (!std::ranges::all_of(text, in_range)) return false;
    loaded->tokenizer->Decode(text);
    for (int step = 0; step < 4 && model.CheckKnows(text, std::nullopt).ok(); ++step) {
      const std::vector<float> logits = LogitsAfter(model, text);
      const auto best = std::ranges::max_element(logits);
      if (!std::isfinite(*best) || std::ranges::any_of(logits, [](float x) { return std::isnan(x); }))
        return false;
      text.push_back(static_cast<TokenId>(best - logits.begin()));
    }
  }
  return true;
}

}  // namespace nextword
