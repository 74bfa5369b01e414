#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/token.h"
#include "model/language_model.h"
#include "model/sequence.h"

namespace nextword {

// A text, how much of it the model has read, and the logits that follow it. Its owner edits the text, and
// the engine has the model catch up.
class Reading {
 public:
  using Logits = std::shared_ptr<const float>;

  // Its part of one pass.
  struct Share {
    std::vector<TokenId> tokens;
    std::vector<Logits> logits;  // for the last of those tokens
    std::vector<float*> rows;    // the same, for the pass to write
  };

  Reading(const LanguageModel& model, std::span<const TokenId> tokens)
      : model_(model), tokens_(tokens.begin(), tokens.end()) {}

  // Shares pages and logits, and leaves out the guesses.
  Reading Fork() const;

  std::span<const TokenId> tokens() const { return tokens_; }
  int size() const { return static_cast<int>(tokens_.size()); }

  // True if the token had been guessed, so that its logits are ready.
  bool Push(TokenId token);
  void Truncate(int length);
  void Guess(std::span<const TokenId> tokens);
  int guess_count() const { return static_cast<int>(guesses_.size()); }

  bool ready() const { return !logits_.empty(); }
  std::span<const float> logits() const {
    return {logits_.front().get(), static_cast<size_t>(model_.vocab_size())};
  }

  // A prefix of the tokens and guesses. After an edit, it ends where the model could go back to.
  const Sequence& read() const { return read_; }
  int unread() const { return size() - read_.size(); }

  // Takes what another text has read, as far as it helps this one. False if they part too early for that.
  bool Reuse(const Sequence& other);

  // Takes what its own fork has read since.
  void CatchUpWith(Reading fork) { read_ = std::move(fork.read_); }

  // Takes the page at `index` from elsewhere, with the state at its end if there is one. It has those before.
  void Adopt(int index, std::shared_ptr<KvPage> page, std::shared_ptr<KvPage> state);
  int reused_tokens() const { return reused_tokens_; }

  // Gives up the pages past `length` tokens, or more. The text and its logits stay.
  void Unread(int length) { model_.Rewind(read_, length); }

  bool Reserve(LanguageModel& model, int count) {
    read_.known_length = size();
    return model.Reserve(read_, count);
  }

  // The next `count` tokens to read. Nothing if there is no memory for their logits.
  std::optional<Share> Plan(int count) const;
  Share PlanWithoutLogits(int count) const;
  BatchEntry Entry(const Share& share) { return {&read_, share.tokens, share.rows}; }
  void Finish(Share share);

 private:
  const LanguageModel& model_;
  std::vector<TokenId> tokens_;
  std::vector<TokenId> guesses_;
  std::vector<Logits> logits_;  // after the tokens, then after each guess; empty when outdated
  Sequence read_;
  int reused_tokens_ = 0;
};

}  // namespace nextword
