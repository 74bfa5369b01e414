#include "decoding/engine.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "sampling/stages.h"

namespace nextword {

struct Engine::Seat {
  Reading& text;
  uint64_t created;  // on the engine's clock
  uint64_t last_used;
  bool out_of_memory = false;
};

namespace {

bool Contains(const std::vector<Engine::Seat*>& seats, const Engine::Seat* seat) {
  return std::ranges::find(seats, seat) != seats.end();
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

Engine::Engine(LanguageModel& model, const Tokenizer& tokenizer) : model_(model), tokenizer_(tokenizer) {}

Engine::~Engine() = default;

absl::Status Engine::CheckText(int length, std::span<const TokenId> tokens) const {
  RETURN_IF_ERROR(CheckTokens(tokens, model_.vocab_size()));
  return CheckRoom(length + tokens.size());
}

absl::Status Engine::CheckRoom(size_t length) const {
  if (std::cmp_less_equal(length, model_.context_length())) return absl::OkStatus();
  return ContextFull("The text needs ", length, " tokens, but the context holds ", model_.context_length(),
                     ".");
}

Engine::Seat& Engine::Add(Reading& text) {
  ++clock_;
  return *seats_.emplace_back(std::make_unique<Seat>(Seat{text, clock_, clock_}));
}

void Engine::Remove(Seat& seat) {
  Withdraw(seat);
  std::erase_if(seats_, [&](const auto& other) { return other.get() == &seat; });
}

absl::StatusOr<bool> Engine::Request(Seat& seat) {
  Reading& text = seat.text;
  if (std::exchange(seat.out_of_memory, false)) {
    return OutOfMemory("There is no memory left for a text of ", text.size(),
                       " tokens. Dispose of unused sessions, or load the model with a shorter context.");
  }
  RETURN_IF_ERROR(model_.CheckKnows(text.tokens(), std::nullopt));
  seat.last_used = ++clock_;
  if (text.ready()) return true;
  text.Unread(text.size() - 1);  // after a rewind, logits come from reading the last token again
  Enqueue(seat);
  return false;
}

void Engine::Enqueue(Seat& seat) {
  if (!Contains(queue_, &seat)) queue_.push_back(&seat);
}

int Engine::RunPass(int budget) {
  budget = std::clamp(budget, 1, kMaxBatchTokens);
  const std::vector<Seat*> admitted = Admit(budget);
  std::vector<int> wanted;
  wanted.reserve(admitted.size());
  for (const Seat* seat : admitted) wanted.push_back(seat->text.unread() + seat->text.guess_count());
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
  for (const auto& [seat, share] : pass_) batch.push_back(seat->text.Entry(share));
  if (!batch.empty()) model_.Forward(batch);

  for (auto& [seat, share] : pass_) {
    seat->text.Finish(std::move(share));
    if (seat->text.ready()) Withdraw(*seat);
  }
  pass_.clear();
  return total;
}

bool Engine::ReadAhead(Seat& seat, int budget) {
  if (busy()) return false;
  Reading& text = seat.text;
  ReuseLongestPrefix(text);
  const int count = std::min({text.unread(), budget, kMaxBatchTokens});
  if (count <= 0) return false;
  while (!text.Reserve(model_, count)) {
    if (prefixes_.DropOldest()) continue;
    text.Unread(text.read().size());
    return false;
  }
  const std::span<const TokenId> tokens = text.tokens().subspan(text.read().size(), count);
  const Reading::Share share{.tokens = {tokens.begin(), tokens.end()}};
  model_.Forward({{text.Entry(share)}});
  return true;
}

absl::Status Engine::Observe(Seat& seat, int position, LayerObserver& observer) {
  Reading& text = seat.text;
  if (position >= text.read().size()) {
    if (text.ready()) text.Truncate(text.size());  // logits outlive pages, and would keep it out of the queue
    return Request(seat).status();
  }
  if (model_.Observe(text.read(), position, observer)) return absl::OkStatus();
  return Unsupported("A table or a recording has no layers to look into. Load a real model.");
}

std::vector<Engine::Seat*> Engine::Admit(int budget) {
  std::vector<Seat*> admitted;
  for (Seat* seat : queue_) {
    if (std::ssize(admitted) == budget) break;
    Reading& text = seat->text;
    if (text.unread() > 1) ReuseLongestPrefix(text);
    // If an older text is about to read the same tokens, wait and take its pages.
    const auto reads_for_us = [&](const Seat* other) {
      if (other->created > seat->created) return false;
      const int common = CommonPrefix(text.tokens(), other->text.tokens());
      return common > text.read().size() + 1 && common > other->text.read().size();
    };
    if (text.unread() == 1 || std::ranges::none_of(admitted, reads_for_us)) admitted.push_back(seat);
  }
  return admitted;
}

void Engine::ReuseLongestPrefix(Reading& text) {
  for (const auto& other : seats_) text.Reuse(other->text.read());
  for (const Sequence& sequence : prefixes_.sequences()) text.Reuse(sequence);
}

bool Engine::Join(Seat& seat, int count) {
  while (!seat.text.Reserve(model_, count)) {
    if (!FreePagesFor(seat)) return false;
  }
  std::optional<Reading::Share> share = seat.text.Plan(count, model_.vocab_size());
  if (!share) return false;
  pass_.push_back({&seat, *std::move(share)});
  return true;
}

// Whoever loses pages keeps its tokens and logits, and reads them again later. Only an older text may take
// the pages of one that waits, or two could undo each other's work for ever.
bool Engine::FreePagesFor(const Seat& seat) {
  if (prefixes_.DropOldest()) return true;
  Seat* idlest = nullptr;
  Seat* youngest = nullptr;
  for (const auto& owned : seats_) {
    Seat* other = owned.get();
    if (other->text.read().pages.empty() || std::ranges::count(pass_, other, &Rider::seat) > 0) continue;
    if (!Contains(queue_, other)) {
      if (idlest == nullptr || other->last_used < idlest->last_used) idlest = other;
    } else if (other->created > seat.created) {
      youngest = other;
    }
  }
  Seat* loser = idlest != nullptr ? idlest : youngest;
  if (loser != nullptr) loser->text.Unread(0);
  return loser != nullptr;
}

// A text without memory waits for others to finish, unless it had all the memory to itself.
void Engine::TurnAway(Seat& seat) {
  const auto is_older = [&](const Seat* other) { return other->created < seat.created; };
  seat.out_of_memory = pass_.empty() && std::ranges::none_of(queue_, is_older);
  seat.text.Unread(seat.text.read().size());
  Withdraw(seat);
  if (!seat.out_of_memory) Enqueue(seat);
}

}  // namespace nextword
