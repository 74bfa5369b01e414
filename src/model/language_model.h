#pragma once

#include <optional>
#include <span>

#include "base/status.h"
#include "base/token.h"
#include "model/sequence.h"

namespace nextword {

class KvCache;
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

  // Where its sequences' pages and snapshots come from. Null for a model that has no layers.
  virtual KvCache* kv_cache() { return nullptr; }

  // The most tokens, up to `length`, after which the model can go on with this sequence. It can always start
  // afresh, and go on from where a pass has left off. Attention can go on from anywhere, and recurrent layers
  // only from a snapshot, which a sequence that was put together from stored pages may lack even at its end.
  virtual int RewindPoint(const Sequence& /*sequence*/, int length) const { return length; }

  // Keeps at most `length` tokens, and gives up the memory of the others. Fewer may stay, so the caller must
  // be ready to read some again.
  void Rewind(Sequence& sequence, int length) const;

  // Gives the sequence memory of its own for `count` more tokens. False if there is too little.
  virtual bool Reserve(Sequence& sequence, int count) = 0;

  // Each sequence appears once and has reserved room, and there are at most kMaxBatchTokens valid tokens in
  // all. The logits' bits depend on a sequence's tokens alone, never on how they were batched.
  virtual void Forward(std::span<const BatchEntry> batch) = 0;

  // The same pass for one entry without logits, in stages of about equal cost, from `first` to before `end`.
  // No other pass may come between them. Until the last is done, the sequence is fit only to be thrown away.
  virtual int stage_count() const { return 1; }
  virtual void ForwardStages(const BatchEntry& entry, int /*first*/, int /*end*/) { Forward({&entry, 1}); }

  // A pass of one token, which asks for its logits, that also shows what each layer does.
  virtual void Observe(const BatchEntry& entry, LayerObserver& /*observer*/) { Forward({&entry, 1}); }
};

}  // namespace nextword
