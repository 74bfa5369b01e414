#include "decoding/engine.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

#include "sampling/stages.h"

namespace nextword {
namespace {

bool Contains(const std::vector<Session*>& sessions, const Session* session) {
  return std::ranges::find(sessions, session) != sessions.end();
}

// Deals out `budget` one token at a time, so that a long prompt never holds up a short one.
std::vector<int> DealEvenly(const std::vector<int>& wanted, int budget) {
  std::vector<int> dealt(wanted.size());
  for (bool progress = true; progress;) {
    progress = false;
    for (size_t i = 0; i < wanted.size() && budget > 0; ++i) {
      if (dealt[i] == wanted[i]) continue;
      ++dealt[i];
      --budget;
      progress = true;
    }
  }
  return dealt;
}

}  // namespace

absl::Status CheckTokens(std::span<const TokenId> tokens, int vocab_size) {
  for (const TokenId token : tokens) RETURN_IF_ERROR(CheckToken("The text", token, vocab_size));
  return absl::OkStatus();
}

absl::Status Engine::CheckText(int length, std::span<const TokenId> tokens) const {
  RETURN_IF_ERROR(CheckTokens(tokens, model_.vocab_size()));
  return CheckRoom(length + tokens.size());
}

absl::Status Engine::CheckRoom(size_t length) const {
  if (std::cmp_less_equal(length, model_.context_length())) return absl::OkStatus();
  return ContextFull("The text needs ", length, " tokens, but the context holds ", model_.context_length(),
                     ".");
}

void Engine::Add(Session& session) {
  sessions_.push_back(&session);
  session.created_ = session.last_used_ = ++clock_;
}

void Engine::Remove(Session& session) {
  Dequeue(session);
  std::erase(sessions_, &session);
}

void Engine::Enqueue(Session& session) {
  if (!Contains(queue_, &session)) queue_.push_back(&session);
}

void Engine::Dequeue(Session& session) { std::erase(queue_, &session); }

int Engine::RunPass(int budget) {
  budget = std::clamp(budget, 1, kMaxBatchTokens);
  const std::vector<Session*> admitted = Admit(budget);
  std::vector<int> wanted;
  wanted.reserve(admitted.size());
  for (const Session* session : admitted) wanted.push_back(session->unread() + session->guess_count());
  const std::vector<int> counts = DealEvenly(wanted, budget);

  int total = 0;
  for (size_t i = 0; i < admitted.size(); ++i) {
    if (Join(*admitted[i], counts[i])) {
      total += counts[i];
    } else {
      TurnAway(*admitted[i]);
    }
  }

  std::vector<BatchEntry> batch;
  batch.reserve(pass_.size());
  for (const Share& share : pass_) batch.push_back({&share.session->read_, share.tokens, share.rows});
  if (!batch.empty()) model_.Forward(batch);

  for (Share& share : pass_) {
    if (share.logits.empty()) continue;
    share.session->guesses_.resize(share.logits.size() - 1);
    share.session->logits_ = std::move(share.logits);
    Dequeue(*share.session);
  }
  pass_.clear();
  return total;
}

std::vector<Session*> Engine::Admit(int budget) {
  std::vector<Session*> admitted;
  for (Session* session : queue_) {
    if (std::ssize(admitted) == budget) break;
    if (session->unread() > 1) ReuseLongestPrefix(*session);
    // If an older session is about to read the same tokens, wait and take its pages.
    const auto reads_for_us = [&](const Session* other) {
      if (other->created_ > session->created_) return false;
      const int common = CommonPrefix(session->tokens_, other->tokens_);
      return common > session->read_.size() + 1 && common > other->read_.size();
    };
    if (session->unread() == 1 || std::ranges::none_of(admitted, reads_for_us)) admitted.push_back(session);
  }
  return admitted;
}

void Engine::ReuseLongestPrefix(Session& session) {
  const auto before_last = session.tokens().first(session.size() - 1);
  const auto consider = [&](const Sequence& candidate) {
    const int common = CommonPrefix(before_last, candidate.tokens);
    if (common <= session.read_.size()) return;
    session.reused_tokens_ += common - session.read_.size();
    session.read_ = candidate;
    session.read_.Truncate(common);
  };
  for (const Session* other : sessions_) consider(other->read_);
  for (const Sequence& sequence : prefixes_.sequences()) consider(sequence);
}

bool Engine::Join(Session& session, int count) {
  while (!model_.Reserve(session.read_, count)) {
    if (!FreePagesFor(session)) return false;
  }
  Share share{.session = &session};
  for (int position = session.read_.size(); std::ssize(share.tokens) < count; ++position) {
    const int guess = position - session.size();
    share.tokens.push_back(guess < 0 ? session.tokens_[position] : session.guesses_[guess]);
    if (guess < -1) continue;
    auto logits = AlignedBuffer<float>::Create(model_.vocab_size());
    if (!logits.ok()) return false;
    share.rows.push_back(logits->data());
    share.logits.push_back(std::make_shared<AlignedBuffer<float>>(*std::move(logits)));
  }
  pass_.push_back(std::move(share));
  return true;
}

// Whoever loses pages keeps its tokens and logits, and reads them again later. Only an older session may take
// the pages of one that waits, or two could undo each other's work for ever.
bool Engine::FreePagesFor(const Session& session) {
  if (prefixes_.DropOldest()) return true;
  Session* idlest = nullptr;
  Session* youngest = nullptr;
  for (Session* other : sessions_) {
    if (other->read_.pages.empty() || std::ranges::count(pass_, other, &Share::session) > 0) continue;
    if (!Contains(queue_, other)) {
      if (idlest == nullptr || other->last_used_ < idlest->last_used_) idlest = other;
    } else if (other->created_ > session.created_) {
      youngest = other;
    }
  }
  Session* loser = idlest != nullptr ? idlest : youngest;
  if (loser != nullptr) loser->read_.Truncate(0);
  return loser != nullptr;
}

// A session without memory waits for others to finish, unless it had all the memory to itself.
void Engine::TurnAway(Session& session) {
  const auto is_older = [&](const Session* other) { return other->created_ < session.created_; };
  session.out_of_memory_ = pass_.empty() && std::ranges::none_of(queue_, is_older);
  session.read_.Truncate(session.read_.size());
  Dequeue(session);
  if (!session.out_of_memory_) Enqueue(session);
}

}  // namespace nextword
