#include "decoding/reading.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/aligned_buffer.h"
#include "decoding/prefix_cache.h"

namespace nextword {

Reading Reading::Fork() const {
  Reading fork(model_, tokens_);
  fork.read_ = read_;
  fork.Unread(size());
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
  if (length < size()) read_.last_parting = length - 1;
  tokens_.resize(length);
  guesses_.clear();
  logits_.clear();
  Unread(length);
}

void Reading::Guess(std::span<const TokenId> tokens) {
  if (!ready()) guesses_.assign(tokens.begin(), tokens.end());
}

// The last token is always read anew, since its logits come from that.
bool Reading::Reuse(const Sequence& other) {
  const int common = CommonPrefix(tokens().first(size() - 1), other.tokens);
  if (common <= read_.size()) return false;
  const int parting = std::max(read_.last_parting, common);
  if (const int gain = model_.RewindPoint(other, common) - read_.size(); gain > 0) {
    reused_tokens_ += gain;
    read_ = other;
    Unread(common);
  }
  read_.last_parting = parting;
  return true;
}

void Reading::Adopt(int index, std::shared_ptr<KvPage> page, std::shared_ptr<KvPage> state) {
  const int length = (index + 1) * kPageTokens;
  const int before = model_.RewindPoint(read_, std::min(read_.size(), size() - 1));
  read_.tokens.assign(tokens_.begin(), tokens_.begin() + length);
  read_.pages.resize(index);
  read_.pages.push_back(std::move(page));
  if (state != nullptr) read_.snapshots.push_back({length, std::move(state)});
  reused_tokens_ += model_.RewindPoint(read_, std::min(length, size() - 1)) - before;
}

std::optional<Reading::Share> Reading::Plan(int count) const {
  Share share;
  for (int position = read_.size(); std::ssize(share.tokens) < count; ++position) {
    const int guess = position - size();
    share.tokens.push_back(guess < 0 ? tokens_[position] : guesses_[guess]);
    if (guess < -1) continue;
    // The pass writes every logit. To clear them first would keep the other threads waiting.
    const size_t lines = (model_.vocab_size() * sizeof(float) / kCacheLineBytes) + 1;
    auto* row = static_cast<float*>(std::aligned_alloc(kCacheLineBytes, lines * kCacheLineBytes));
    if (row == nullptr) return std::nullopt;
    share.rows.push_back(row);
    share.logits.emplace_back(row, std::free);
  }
  return share;
}

Reading::Share Reading::PlanWithoutLogits(int count) const {
  const std::span<const TokenId> next = tokens().subspan(read_.size(), count);
  return {.tokens = {next.begin(), next.end()}};
}

void Reading::Finish(Share share) {
  if (share.logits.empty()) return;
  guesses_.resize(share.logits.size() - 1);
  logits_ = std::move(share.logits);
}

}  // namespace nextword
