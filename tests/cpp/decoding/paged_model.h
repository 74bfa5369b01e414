#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "model/kv_cache.h"
#include "model/language_model.h"
#include "model/layer_observer.h"

namespace nextword {

// A model whose logits are a hash of the tokens as its pages recorded them, so a wrong, stale or wrongly
// shared page shows in the logits.
//
// With a `stride` it is also recurrent: it carries the hash from token to token as its state. It has that
// state only for where it left off, and in a snapshot every `stride` tokens, so it can go back nowhere else.
class PagedModel : public LanguageModel {
 public:
  static constexpr int kVocabSize = 16;
  static constexpr size_t kPageBytes = kPageTokens * sizeof(TokenId);

  PagedModel(int context_length, int max_pages, int stride = 0)
      : context_length_(context_length), stride_(stride), cache_(kPageBytes, max_pages * kPageBytes, pool_) {}

  static std::vector<float> LogitsAfter(std::span<const TokenId> tokens) { return LogitsOf(HashOf(tokens)); }

  int vocab_size() const override { return kVocabSize; }
  int context_length() const override { return context_length_; }
  KvCache* kv_cache() override { return &cache_; }

  int RewindPoint(const Sequence& sequence, int length) const override {
    if (stride_ == 0) return length;
    int point = 0;
    for (const Snapshot& snapshot : sequence.snapshots) {
      if (snapshot.length <= length) point = snapshot.length;
    }
    return point;
  }

  // Snapshots past the sequence's end are those that the next pass will fill.
  bool Reserve(Sequence& sequence, int count) override {
    Rewind(sequence, sequence.size());
    for (int length = sequence.size() + 1; stride_ > 0 && length <= sequence.size() + count; ++length) {
      if (length % stride_ != 0 && length != sequence.size() + count) continue;
      sequence.snapshots.push_back({length, cache_.Allocate(sizeof(uint32_t))});
      if (sequence.snapshots.back().state != nullptr) continue;
      Rewind(sequence, sequence.size());
      return false;
    }
    return cache_.Reserve(sequence, count);
  }

  void Forward(std::span<const BatchEntry> batch) override {
    ++passes;
    for (const auto& [sequence, tokens, logits] : batch) {
      uint32_t state = TakeState(*sequence);
      auto row = std::ssize(logits) - std::ssize(tokens);
      for (const TokenId token : tokens) {
        Write(*sequence, token);
        state = Next(state, token);
        if (const auto slot = StateAt(*sequence); !slot.empty())
          std::memcpy(slot.data(), &state, sizeof(state));
        if (row >= 0) std::ranges::copy(LogitsOf(state), logits[row]);
        ++row;
      }
      EXPECT_EQ(state, HashOf(Recorded(*sequence)));
    }
  }

  void Observe(const BatchEntry& entry, LayerObserver& observer) override {
    EXPECT_EQ(entry.tokens.size(), 1U);
    Forward({&entry, 1});
    observer.OnLens(0, {entry.logits[0], kVocabSize});
  }

  size_t bytes_in_use() const { return cache_.bytes_in_use(); }
  int pages_in_use() const { return static_cast<int>(bytes_in_use() / kPageBytes); }

  int passes = 0;
  int tokens_read = 0;

 private:
  static uint32_t Next(uint32_t hash, TokenId token) { return (hash * 1000003) + token; }

  static uint32_t HashOf(std::span<const TokenId> tokens) {
    uint32_t hash = 1;
    for (const TokenId token : tokens) hash = Next(hash, token);
    return hash;
  }

  static std::vector<float> LogitsOf(uint32_t hash) {
    std::minstd_rand random(hash);
    std::vector<float> logits(kVocabSize);
    for (float& logit : logits) logit = static_cast<float>(random() % 4096) / 1024;
    return logits;
  }

  static TokenId& Slot(const Sequence& sequence, int position) {
    const std::span<uint8_t> page = sequence.pages.at(position / kPageTokens)->bytes();
    return reinterpret_cast<TokenId*>(page.data())[position % kPageTokens];
  }

  static std::vector<TokenId> Recorded(const Sequence& sequence) {
    std::vector<TokenId> tokens(sequence.size());
    for (int i = 0; i < sequence.size(); ++i) tokens[i] = Slot(sequence, i);
    return tokens;
  }

  // Empty unless there is a snapshot for the sequence's present length.
  static std::span<uint8_t> StateAt(const Sequence& sequence) {
    const auto found = std::ranges::find(sequence.snapshots, sequence.size(), &Snapshot::length);
    return found != sequence.snapshots.end() ? found->state->bytes() : std::span<uint8_t>();
  }

  uint32_t TakeState(Sequence& sequence) const {
    if (stride_ == 0 || sequence.size() == 0) return HashOf(Recorded(sequence));
    uint32_t state = 0;
    const std::span<uint8_t> slot = StateAt(sequence);
    EXPECT_FALSE(slot.empty()) << "the model cannot go on after " << sequence.size() << " tokens";
    if (!slot.empty()) std::memcpy(&state, slot.data(), sizeof(state));
    std::erase_if(sequence.snapshots, [&](const Snapshot& snapshot) {
      return snapshot.length == sequence.size() && snapshot.length % stride_ != 0;
    });
    return state;
  }

  void Write(Sequence& sequence, TokenId token) {
    const int position = sequence.size();
    EXPECT_LT(position, context_length_);
    EXPECT_EQ(sequence.pages.at(position / kPageTokens).use_count(), 1);
    Slot(sequence, position) = token;
    sequence.tokens.push_back(token);
    ++tokens_read;
  }

  int context_length_;
  int stride_;
  ThreadPool pool_{1};
  KvCache cache_;
};

}  // namespace nextword
