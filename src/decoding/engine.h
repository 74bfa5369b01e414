#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "decoding/prefix_cache.h"
#include "decoding/reading.h"
#include "decoding/reading_index.h"
#include "model/language_model.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// What finished calls leave behind adds at most this to the most that calls have needed at once.
// WebAssembly's memory never shrinks, so keeping that much costs nothing.
inline constexpr size_t kPrefixBudget = size_t{256} << 20;

absl::Status CheckTokens(std::span<const TokenId> tokens, int vocab_size);

// Continuous batching: runs all texts that wait for logits through shared forward passes, and shares out the
// KV pages. It must outlive its sessions.
class Engine {
 public:
  // A text, and what the engine notes on it. Times are on the engine's clock.
  struct Seat {
    Reading text;
    LayerObserver* observer = nullptr;  // is shown the last token as the model reads it
    uint64_t created = 0;
    uint64_t last_used = 0;
    uint64_t waiting_since = 0;  // 0 unless it waits for a pass
    bool out_of_memory = false;
    bool had_company = false;  // in its last pass
  };

  Engine(LanguageModel& model, const Tokenizer& tokenizer, size_t prefix_budget = kPrefixBudget)
      : model_(model), tokenizer_(tokenizer), prefixes_(model), prefix_budget_(prefix_budget) {}

  const LanguageModel& model() const { return model_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }
  bool has_layers() const { return model_.kv_cache() != nullptr; }

  // Whether `tokens` are in the vocabulary, and fit in the context after `length` others.
  absl::Status CheckText(int length, std::span<const TokenId> tokens) const;
  absl::Status CheckRoom(size_t length) const;

  // The seat must stay where it is until it is removed. Its owner calls Update after each edit of the text.
  void Add(Seat& seat);
  void Update(Seat& seat);
  void Remove(Seat& seat);

  // True if the text's logits are ready. Otherwise it waits for RunPass, until it is withdrawn.
  absl::StatusOr<bool> Request(Seat& seat);
  void Withdraw(Seat& seat);

  // Leaves what the model has read to later texts that start alike.
  void KeepPrefix(const Sequence& read, int prompt_length) { prefixes_.Add(read, prompt_length); }

  // Gives the text the longest prefix that any other has read. Request does so by itself.
  void ReuseLongestPrefix(Seat& seat);

  // Gives a text that has not been requested yet its next whole page, from a file that StorePage made. False
  // if the file is not that page, or there is no room.
  bool RestorePage(Seat& seat, int index, std::span<const uint8_t> file, std::string_view fingerprint);

  size_t waiting() const { return queue_.size(); }
  bool busy() const { return waiting() > 0; }

  // Reads at most `budget` tokens, shared evenly among those who have waited longest. Returns how many.
  // A long text that has the model to itself gets up to as much work done as a part of a longer pass.
  int RunPass(int budget);

  // Reads at most `budget` more of a text, without logits, for the sake of later ones that start alike. It
  // yields to all other work, and takes no other text's pages. False if it read nothing.
  bool ReadAhead(Seat& seat, int budget);

 private:
  struct Rider {
    Seat* seat;
    Reading::Share share;
  };

  // Weights and keys serve more tokens in a longer pass, but callers must not wait longer. So it stops
  // between layers. It reads into a fork of the text, and is simply dropped if anything else happens
  // meanwhile.
  struct LongPass {
    Reading fork;
    Reading::Share share;
    int next_stage = 0;
  };

  int RunSharedPass(int budget);
  void StartLongPass(int budget);
  int ContinueLongPass(LongPass& pass, int budget);
  void Disturb();
  void Enqueue(Seat& seat);
  void Unread(Seat& seat, int length);
  std::vector<Seat*> Admit(int budget);
  bool Join(Seat& seat, int count);
  bool Reserve(Reading& text, int count);
  std::shared_ptr<KvPage> PageOf(std::span<const uint8_t> bytes, const Seat& seat);
  size_t bytes_in_use() const;
  void KeepWithinBudget();
  bool TakePagesFor(const Seat& seat);
  void TurnAway(Seat& seat);

  LanguageModel& model_;
  const Tokenizer& tokenizer_;
  PrefixCache prefixes_;
  size_t prefix_budget_;
  size_t most_needed_ = 0;  // the bytes that the texts in use have held at once
  ReadingIndex index_;
  std::map<uint64_t, Seat*> holders_;  // those that have pages, by last_used
  std::map<uint64_t, Seat*> queue_;    // those that wait, by waiting_since
  std::vector<Rider> pass_;            // the pass that is being put together
  std::optional<LongPass> long_pass_;
  int undisturbed_ = 0;  // the tokens that the only waiting text has read since anything else happened
  uint64_t clock_ = 0;
};

}  // namespace nextword
