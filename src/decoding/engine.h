#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "decoding/prefix_cache.h"
#include "decoding/reading.h"
#include "model/language_model.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

absl::Status CheckTokens(std::span<const TokenId> tokens, int vocab_size);

// Continuous batching: runs all texts that wait for logits through shared forward passes, and shares out the
// KV pages. It must outlive its sessions.
class Engine {
 public:
  // What the engine keeps on one text.
  struct Seat;

  Engine(LanguageModel& model, const Tokenizer& tokenizer);
  ~Engine();

  const LanguageModel& model() const { return model_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }

  // Whether `tokens` are in the vocabulary, and fit in the context after `length` others.
  absl::Status CheckText(int length, std::span<const TokenId> tokens) const;
  absl::Status CheckRoom(size_t length) const;

  // The text must stay where it is until it is removed.
  Seat& Add(Reading& text);
  void Remove(Seat& seat);

  // True if the text's logits are ready. Otherwise it waits for RunPass, until it is withdrawn.
  absl::StatusOr<bool> Request(Seat& seat);
  void Withdraw(Seat& seat) { std::erase(queue_, &seat); }

  // Leaves what the model has read to later texts that start alike.
  void KeepPrefix(const Sequence& read) { prefixes_.Add(read); }

  bool busy() const { return !queue_.empty(); }

  // Reads at most `budget` tokens, shared evenly among those who have waited longest. Returns how many.
  int RunPass(int budget);

  // Reads at most `budget` more of a text, without logits, for the sake of later ones that start alike. It
  // yields to all other work, and takes no other text's pages. False if it read nothing.
  bool ReadAhead(Seat& seat, int budget);

  // Shows the observer what the layers do at a position of the text. If the model has yet to read that far,
  // or has lost the pages, it shows nothing, and the text waits for RunPass.
  absl::Status Observe(Seat& seat, int position, LayerObserver& observer);

 private:
  struct Rider {
    Seat* seat;
    Reading::Share share;
  };

  void Enqueue(Seat& seat);
  void ReuseLongestPrefix(Reading& text);
  std::vector<Seat*> Admit(int budget);
  bool Join(Seat& seat, int count);
  bool FreePagesFor(const Seat& seat);
  void TurnAway(Seat& seat);

  LanguageModel& model_;
  const Tokenizer& tokenizer_;
  PrefixCache prefixes_;
  std::vector<std::unique_ptr<Seat>> seats_;  // oldest first
  std::vector<Seat*> queue_;                  // those that wait, longest first
  std::vector<Rider> pass_;                   // the pass that is being put together
  uint64_t clock_ = 0;
};

}  // namespace nextword
