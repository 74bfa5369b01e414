#pragma once

#include <optional>
#include <span>

#include "base/status.h"
#include "base/token.h"
#include "model/sequence.h"

namespace nextword {

class LayerObserver;

inline constexpr int kMaxBatchTokens = 128;

// One sequence's share of a forward pass.
struct BatchEntry {
  Sequence* sequence;
  std::span<const TokenId> tokens;  // appended to the sequence by the pass
  std::span<float* const> logits;   // a row of vocab_size() floats for each of the last logits.size() tokens
};

// Anything that scores the next token: a transformer or a toy table.
class LanguageModel {
 public:
  virtual ~LanguageModel() = default;

  virtual int vocab_size() const = 0;
  virtual int context_length() const = 0;

  // Fails if the model cannot say what follows `text` or, given `next`, what chance that token has there.
  // Only a recording has such gaps.
  virtual absl::Status CheckKnows(std::span<const TokenId> /*text*/, std::optional<TokenId> /*next*/) const {
    return absl::OkStatus();
  }

  // Gives the sequence pages of its own for `count` more tokens. False if there are too few.
  virtual bool Reserve(Sequence& sequence, int count) = 0;

  // Each sequence appears once and has reserved room, and there are at most kMaxBatchTokens valid tokens in
  // all. The logits' bits depend on a sequence's tokens alone, never on how they were batched.
  virtual void Forward(std::span<const BatchEntry> batch) = 0;

  // Runs a position that the sequence has read through the forward pass again, and shows what each layer
  // does. It changes nothing and takes no page. False for a model that has no layers.
  virtual bool Observe(const Sequence& /*sequence*/, int /*position*/, LayerObserver& /*observer*/) {
    return false;
  }
};

}  // namespace nextword
