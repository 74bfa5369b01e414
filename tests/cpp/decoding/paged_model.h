#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "model/language_model.h"

namespace nextword {

// A model whose logits are a hash of the tokens as its pages recorded them, so a wrong, stale or wrongly
// shared page shows in the logits.
class PagedModel : public LanguageModel {
 public:
  static constexpr int kVocabSize = 16;

  PagedModel(int context_length, int max_pages) : context_length_(context_length), max_pages_(max_pages) {}

  static std::vector<float> LogitsAfter(std::span<const TokenId> tokens) {
    uint32_t hash = 1;
    for (const TokenId token : tokens) hash = (hash * 1000003) + token;
    std::minstd_rand random(hash);
    std::vector<float> logits(kVocabSize);
    for (float& logit : logits) logit = static_cast<float>(random() % 4096) / 1024;
    return logits;
  }

  int vocab_size() const override { return kVocabSize; }
  int context_length() const override { return context_length_; }

  bool Reserve(Sequence& sequence, int count) override {
    for (int index = sequence.size() / kPageTokens; index < PagesFor(sequence.size() + count); ++index) {
      const bool exists = index < std::ssize(sequence.pages);
      if (exists && sequence.pages[index].use_count() == 1) continue;
      if (pages_in_use() == max_pages_) return false;
      auto page = std::make_shared<Page>(exists ? PageAt(sequence, index) : Page{.counter = counter_});
      if (!exists) sequence.pages.emplace_back();
      sequence.pages[index] = std::reinterpret_pointer_cast<KvPage>(page);
    }
    return true;
  }

  void Forward(std::span<const BatchEntry> batch) override {
    ++passes;
    for (const auto& [sequence, tokens, logits] : batch) {
      auto row = std::ssize(logits) - std::ssize(tokens);
      for (const TokenId token : tokens) {
        Write(*sequence, token);
        if (row >= 0) std::ranges::copy(LogitsAfter(Recorded(*sequence)), logits[row]);
        ++row;
      }
    }
  }

  int pages_in_use() const { return static_cast<int>(counter_.use_count()) - 1; }

  int passes = 0;
  int tokens_read = 0;

 private:
  struct Page {
    std::array<TokenId, kPageTokens> tokens{};
    std::shared_ptr<int> counter;
  };

  static Page& PageAt(const Sequence& sequence, int index) {
    return *reinterpret_cast<Page*>(sequence.pages.at(index).get());
  }

  static std::vector<TokenId> Recorded(const Sequence& sequence) {
    std::vector<TokenId> tokens(sequence.size());
    for (int i = 0; i < sequence.size(); ++i)
      tokens[i] = PageAt(sequence, i / kPageTokens).tokens[i % kPageTokens];
    return tokens;
  }

  void Write(Sequence& sequence, TokenId token) {
    const int position = sequence.size();
    EXPECT_LT(position, context_length_);
    EXPECT_EQ(sequence.pages.at(position / kPageTokens).use_count(), 1);
    PageAt(sequence, position / kPageTokens).tokens[position % kPageTokens] = token;
    sequence.tokens.push_back(token);
    ++tokens_read;
  }

  int context_length_;
  int max_pages_;
  std::shared_ptr<int> counter_ = std::make_shared<int>();
};

}  // namespace nextword
