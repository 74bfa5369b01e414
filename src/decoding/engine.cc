#include "decoding/engine.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "model/kv_cache.h"
#include "model/stored_page.h"
#include "sampling/stages.h"

namespace nextword {

namespace {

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

// The token that an observer is shown goes through the model alone.
int TokensWanted(const Engine::Seat& seat) {
  const int unread = seat.text.unread();
  return seat.observer != nullptr ? std::max(unread - 1, 1) : unread + seat.text.guess_count();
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

void Engine::Add(Seat& seat) {
  seat.created = ++clock_;
  Update(seat);
}

void Engine::Update(Seat& seat) {
  Disturb();
  index_.Update(seat.text);
  holders_.erase(std::exchange(seat.last_used, ++clock_));
  if (!seat.text.read().pages.empty()) holders_[seat.last_used] = &seat;
}

void Engine::Remove(Seat& seat) {
  Withdraw(seat);
  index_.Remove(seat.text);
  holders_.erase(seat.last_used);
}

absl::StatusOr<bool> Engine::Request(Seat& seat) {
  Reading& text = seat.text;
  if (seat.waiting_since != 0) return false;
  if (std::exchange(seat.out_of_memory, false)) {
    return OutOfMemory("There is no memory left for a text of ", text.size(),
                       " tokens. Dispose of unused sessions, or load the model with a shorter context.");
  }
  RETURN_IF_ERROR(model_.CheckKnows(text.tokens(), std::nullopt));
  if (text.ready()) {
    Update(seat);
    return true;
  }
  Unread(seat, text.size() - 1);  // after a rewind, logits come from reading the last token again
  // Holding its prefix from now on keeps those who go first from trimming it.
  ReuseLongestPrefix(seat);
  Enqueue(seat);
  return false;
}

void Engine::Enqueue(Seat& seat) {
  seat.waiting_since = ++clock_;
  queue_[seat.waiting_since] = &seat;
}

void Engine::Withdraw(Seat& seat) {
  Disturb();
  queue_.erase(std::exchange(seat.waiting_since, 0));
}

void Engine::Disturb() {
  long_pass_.reset();
  undisturbed_ = 0;
}

int Engine::RunPass(int budget) {
  budget = std::clamp(budget, 1, kMaxBatchTokens);
  if (undisturbed_ > 0 && !long_pass_) StartLongPass(budget);
  const int before = undisturbed_;  // The pass's own updates are no disturbance.
  const int tokens = long_pass_ ? ContinueLongPass(*long_pass_, budget) : RunSharedPass(budget);
  if (long_pass_ && long_pass_->next_stage == model_.stage_count()) {
    Seat& seat = *queue_.begin()->second;
    seat.text.CatchUpWith(std::move(long_pass_->fork));
    Update(seat);
  }
  undisturbed_ = waiting() == 1 ? before + tokens : 0;
  return tokens;
}

// Passes grow with the calm before them, so that at most a third of the work can be lost.
void Engine::StartLongPass(int budget) {
  const Reading& text = queue_.begin()->second->text;
  const int count =
      std::min({undisturbed_ / 2, text.unread() - 1, budget * model_.stage_count(), kMaxBatchTokens});
  if (count <= budget) return;
  Reading fork = text.Fork();
  if (!Reserve(fork, count)) return Disturb();
  Reading::Share share = fork.PlanWithoutLogits(count);
  long_pass_.emplace(std::move(fork), std::move(share));
}

int Engine::ContinueLongPass(LongPass& pass, int budget) {
  const int stages = model_.stage_count();
  const auto count = static_cast<int>(pass.share.tokens.size());
  const int first = pass.next_stage;
  pass.next_stage = std::min(first + std::max(budget * stages / count, 1), stages);
  model_.ForwardStages(pass.fork.Entry(pass.share), first, pass.next_stage);
  return (count * pass.next_stage / stages) - (count * first / stages);
}

int Engine::RunSharedPass(int budget) {
  const std::vector<Seat*> admitted = Admit(budget);
  std::vector<int> wanted;
  wanted.reserve(admitted.size());
  for (const Seat* seat : admitted) wanted.push_back(TokensWanted(*seat));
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
  for (const auto& [seat, share] : pass_) {
    if (seat->observer != nullptr && !share.rows.empty()) {
      model_.Observe(seat->text.Entry(share), *seat->observer);
    } else {
      batch.push_back(seat->text.Entry(share));
    }
  }
  if (!batch.empty()) model_.Forward(batch);

  for (auto& [seat, share] : pass_) {
    seat->text.Finish(std::move(share));
    seat->had_company = pass_.size() > 1;
    Update(*seat);
    if (seat->text.ready()) Withdraw(*seat);
  }
  pass_.clear();
  return total;
}

bool Engine::ReadAhead(Seat& seat, int budget) {
  if (busy()) return false;
  Reading& text = seat.text;
  ReuseLongestPrefix(seat);
  const int count = std::min({text.unread(), budget, kMaxBatchTokens});
  if (count <= 0) return false;
  if (!Reserve(text, count)) {
    Unread(seat, text.read().size());
    return false;
  }
  const Reading::Share share = text.PlanWithoutLogits(count);
  model_.Forward({{text.Entry(share)}});
  Update(seat);
  return true;
}

std::vector<Engine::Seat*> Engine::Admit(int budget) {
  std::vector<Seat*> admitted;
  for (const auto& [since, seat] : queue_) {
    if (std::ssize(admitted) == budget) break;
    const Reading& text = seat->text;
    // If an older text is about to read the same tokens, wait and take its pages.
    const auto reads_for_us = [&](const Seat* other) {
      if (other->created > seat->created) return false;
      const int common = CommonPrefix(text.tokens(), other->text.tokens());
      return common > text.read().size() + 1 && common > other->text.read().size();
    };
    if (text.unread() > 1 && std::ranges::any_of(admitted, reads_for_us)) continue;
    ReuseLongestPrefix(*seat);
    admitted.push_back(seat);
  }
  return admitted;
}

void Engine::ReuseLongestPrefix(Seat& seat) {
  Reading& text = seat.text;
  if (text.unread() <= 1) return;
  text.Reuse(prefixes_.Nearest(text.tokens()));
  index_.Serve(text);
  Update(seat);
}

bool Engine::RestorePage(Seat& seat, int index, std::span<const uint8_t> file, std::string_view fingerprint) {
  Reading& text = seat.text;
  if (!has_layers() || index != text.read().size() / kPageTokens || index >= text.size() / kPageTokens)
    return false;
  const std::optional<StoredPage> stored = OpenStoredPage(
      file, text.tokens().first((index + 1) * kPageTokens), fingerprint, model_.kv_cache()->page_bytes());
  if (!stored) return false;
  std::shared_ptr<KvPage> page = PageOf(stored->page, seat);
  std::shared_ptr<KvPage> state = stored->state.empty() ? nullptr : PageOf(stored->state, seat);
  if (page == nullptr || (state == nullptr && !stored->state.empty())) return false;
  text.Adopt(index, std::move(page), std::move(state));
  Update(seat);
  KeepWithinBudget();
  return true;
}

std::shared_ptr<KvPage> Engine::PageOf(std::span<const uint8_t> bytes, const Seat& seat) {
  do {
    if (std::shared_ptr<KvPage> page = model_.kv_cache()->Allocate(bytes.size())) {
      std::ranges::copy(bytes, page->bytes().begin());
      return page;
    }
  } while (prefixes_.Trim() || TakePagesFor(seat));
  return nullptr;
}

void Engine::Unread(Seat& seat, int length) {
  seat.text.Unread(length);
  Update(seat);
}

bool Engine::Join(Seat& seat, int count) {
  while (!Reserve(seat.text, count)) {
    if (!TakePagesFor(seat)) return false;
  }
  std::optional<Reading::Share> share = seat.text.Plan(count);
  while (!share && prefixes_.Trim()) share = seat.text.Plan(count);
  if (!share) return false;
  pass_.push_back({&seat, *std::move(share)});
  return true;
}

// What finished calls have left makes way.
bool Engine::Reserve(Reading& text, int count) {
  const size_t before = bytes_in_use();
  while (!text.Reserve(model_, count)) {
    if (!prefixes_.Trim()) return false;
  }
  if (bytes_in_use() > before) KeepWithinBudget();
  return true;
}

size_t Engine::bytes_in_use() const { return has_layers() ? model_.kv_cache()->bytes_in_use() : 0; }

void Engine::KeepWithinBudget() {
  most_needed_ = std::max(most_needed_, bytes_in_use() - prefixes_.IdleBytes());
  while (bytes_in_use() > uint64_t{most_needed_} + prefix_budget_ && prefixes_.Trim()) {
  }
}

// Whoever loses pages keeps its tokens and logits, and reads them again later. Only an older text may take
// the pages of one that waits, or two could undo each other's work for ever.
bool Engine::TakePagesFor(const Seat& seat) {
  Seat* loser = nullptr;  // the idlest, or else the youngest
  for (const auto& [used, other] : holders_) {
    if (other == &seat) continue;
    if (other->waiting_since == 0) {
      loser = other;
      break;
    }
    const bool younger = other->created > (loser != nullptr ? loser : &seat)->created;
    if (younger && std::ranges::count(pass_, other, &Rider::seat) == 0) loser = other;
  }
  if (loser != nullptr) Unread(*loser, 0);
  return loser != nullptr;
}

// A text without memory waits for others to finish, unless it had all the memory to itself.
void Engine::TurnAway(Seat& seat) {
  const auto is_older = [&](const auto& waiting) { return waiting.second->created < seat.created; };
  seat.out_of_memory = pass_.empty() && std::ranges::none_of(queue_, is_older);
  Unread(seat, seat.text.read().size());
  Withdraw(seat);
  if (!seat.out_of_memory) Enqueue(seat);
}

}  // namespace nextword
