#include "decoding/reading.h"

#include <utility>

#include "decoding/prefix_cache.h"

namespace nextword {

Reading Reading::Fork() const {
  Reading fork(tokens_);
  fork.read_ = read_;
  fork.read_.Truncate(size());
  if (ready()) fork.logits_.push_back(logits_.front());
  return fork;
}

bool Reading::Push(TokenId token) {
  const bool guessed = logits_.size() > 1 && guesses_.front() == token;
  if (guessed) {
    guesses_.erase(guesses_.begin());
    logits_.erase(logits_.begin());
  } else {
    Truncate(size());
  }
  tokens_.push_back(token);
  return guessed;
}

void Reading::Truncate(int length) {
  tokens_.resize(length);
  guesses_.clear();
  logits_.clear();
  read_.Truncate(length);
}

void Reading::Guess(std::span<const TokenId> tokens) {
  if (!ready()) guesses_.assign(tokens.begin(), tokens.end());
}

// The last token is always read anew, since its logits come from that.
void Reading::Reuse(const Sequence& other) {
  const int common = CommonPrefix(tokens().first(size() - 1), other.tokens);
  if (common <= read_.size()) return;
  reused_tokens_ += common - read_.size();
  read_ = other;
  read_.Truncate(common);
}

std::optional<Reading::Share> Reading::Plan(int count, int vocab_size) const {
  Share share;
  for (int position = read_.size(); std::ssize(share.tokens) < count; ++position) {
    const int guess = position - size();
    share.tokens.push_back(guess < 0 ? tokens_[position] : guesses_[guess]);
    if (guess < -1) continue;
    auto logits = AlignedBuffer<float>::Create(vocab_size);
    if (!logits.ok()) return std::nullopt;
    share.rows.push_back(logits->data());
    share.logits.push_back(std::make_shared<AlignedBuffer<float>>(*std::move(logits)));
  }
  return share;
}

void Reading::Finish(Share share) {
  if (share.logits.empty()) return;
  guesses_.resize(share.logits.size() - 1);
  logits_ = std::move(share.logits);
}

}  // namespace nextword
