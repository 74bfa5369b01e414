#include "decoding/choosing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "decoding/prefix_cache.h"

namespace nextword {
namespace {

// Each token that is read holds a row of logits, so these bound the memory.
constexpr size_t kMaxBranches = 16;
constexpr size_t kMaxGuesses = 7;

constexpr double kImpossible = -std::numeric_limits<double>::infinity();

}  // namespace

absl::StatusOr<std::unique_ptr<Choosing>> Choosing::Start(const Decoder& decoder, Session& prompt,
                                                          Choices choices) {
  for (const std::vector<TokenId>& choice : choices) {
    if (choice.empty()) return InvalidArgument("A choice has no tokens.");
    RETURN_IF_ERROR(prompt.CheckNext(choice));
  }
  std::vector<int> all(choices.size());
  std::iota(all.begin(), all.end(), 0);
  std::unique_ptr<Choosing> job(new Choosing(decoder.engine.model(), std::move(choices)));
  const std::shared_ptr<Session> borrowed(std::shared_ptr<Session>(), &prompt);
  job->reading_.push_back({borrowed, std::move(all), 0, -1});
  return job;
}

Choosing::Choosing(const LanguageModel& model, Choices choices)
    : model_(model), choices_(std::move(choices)), logprobs_(choices_.size()), parents_(choices_.size()) {}

absl::StatusOr<bool> Choosing::Prepare() {
  std::vector<Session*> sessions;
  sessions.reserve(reading_.size());
  for (const Branch& branch : reading_) sessions.push_back(branch.session.get());
  return RequestAll(sessions);
}

absl::Status Choosing::Advance() {
  for (const Branch& branch : reading_) RETURN_IF_ERROR(Split(branch));
  reading_.clear();
  for (; !waiting_.empty() && reading_.size() < kMaxBranches; waiting_.pop_back())
    Begin(std::move(waiting_.back()));
  return absl::OkStatus();
}

// Scores the members' next tokens, and makes a branch for each such token.
absl::Status Choosing::Split(const Branch& branch) {
  RETURN_IF_ERROR(distribution_.Reset(branch.session->logits()));
  std::vector<Branch> children;
  std::vector<int> child_of(distribution_.size(), -1);
  for (const int member : branch.members) {
    const TokenId token = choices_[member][branch.depth];
    RETURN_IF_ERROR(model_.CheckKnows(branch.session->tokens(), token));
    logprobs_[member] += distribution_.Logprob(token);
    parents_[member] = branch.within;
    if (child_of[token] < 0) {
      child_of[token] = static_cast<int>(children.size());
      children.push_back({branch.session, {}, branch.depth + 1, branch.within});
    }
    Branch& child = children[child_of[token]];
    if (choices_[member].size() > child.depth) {
      child.members.push_back(member);
    } else if (std::exchange(child.within, member) != branch.within) {
      return InvalidArgument("choices[", member, "] repeats an earlier choice.");
    }
  }
  for (Branch& child : children) {
    if (!child.members.empty()) waiting_.push_back(std::move(child));
  }
  return absl::OkStatus();
}

// The last branch to leave a session takes it over, and with it the logits of what it guessed.
void Choosing::Begin(Branch branch) {
  const std::span<const TokenId> first = choices_[branch.members.front()];
  if (branch.session.use_count() != 1) branch.session = std::make_shared<Session>(*branch.session);
  branch.session->Push(first[branch.depth - 1]);

  std::span<const TokenId> shared =
      first.subspan(branch.depth, std::min(first.size() - branch.depth - 1, kMaxGuesses));
  for (const int member : branch.members) {
    shared = shared.first(CommonPrefix(shared, std::span(choices_[member]).subspan(branch.depth)));
  }
  branch.session->Guess(shared);
  reading_.push_back(std::move(branch));
}

absl::StatusOr<std::vector<ChoiceChance>> Choosing::results() const {
  // A text that goes on to a longer choice counts for that one alone.
  std::vector<double> own_shares(choices_.size(), 1);
  for (size_t i = 0; i < choices_.size(); ++i) {
    const int parent = parents_[i];
    if (parent >= 0 && logprobs_[i] != kImpossible)
      own_shares[parent] -= std::exp(logprobs_[i] - logprobs_[parent]);
  }
  std::vector<ChoiceChance> chances(choices_.size());
  double best = kImpossible;
  for (size_t i = 0; i < choices_.size(); ++i) {
    chances[i].logprob = logprobs_[i] + std::log(std::max(own_shares[i], 0.0));
    best = std::max(best, chances[i].logprob);
  }
  if (best == kImpossible) return InvalidArgument("The model gives no chance to any of the choices.");

  double total = 0;
  for (ChoiceChance& chance : chances) total += chance.probability = std::exp(chance.logprob - best);
  for (ChoiceChance& chance : chances) chance.probability /= total;
  return chances;
}

}  // namespace nextword
