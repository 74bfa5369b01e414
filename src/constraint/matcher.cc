#include "constraint/matcher.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"
#include "constraint/automaton.h"
#include "constraint/mask.h"
#include "constraint/program.h"

namespace nextword {

static_assert(Matcher::kNever == Automaton::kNever);

struct Matcher::Shared {
  struct Cache {
    Cache(const Program& program, const TokenTrie& trie) : automaton(program, trie) {}

    Automaton automaton;
    std::array<Mask, 31> masks;  // By state.
  };

  void Rebuild() {
    cache = nullptr;
    cache = std::make_unique<Cache>(program, *trie);
    ++edition;
  }

  int Read(int state, std::string_view bytes) const {
    for (const char byte : bytes) state = cache->automaton.Next(state, static_cast<uint8_t>(byte));
    return state;
  }

  std::shared_ptr<TokenTrie> trie;
  Program program;
  std::unique_ptr<Cache> cache;
  size_t cache_bytes = 0;
  size_t rebuild_at = 0;
  int edition = 0;
};

// The end of a text. It keeps the text, to find its state again in a later edition of the automaton.
struct Matcher::Place {
  // A long text would overflow the stack if each place released the one before it.
  ~Place() {
    while (before.use_count() == 1) before = std::move(before->before);
  }

  std::shared_ptr<Place> before;
  std::string bytes;
  int state = Automaton::kDead;
  int edition = 0;
};

absl::StatusOr<Matcher> Matcher::Start(std::span<const int32_t> program, std::shared_ptr<TokenTrie> trie,
                                       size_t cache_bytes) {
  Matcher matcher;
  matcher.shared_ = std::make_shared<Shared>();
  Shared& shared = *matcher.shared_;
  RETURN_IF_ERROR(shared.program.Load(program, *trie));
  shared.trie = std::move(trie);
  shared.cache_bytes = shared.rebuild_at = cache_bytes;
  shared.Rebuild();
  return matcher;
}

int Matcher::State() const {
  Shared& shared = *shared_;
  const bool is_full = shared.cache->automaton.bytes() > shared.rebuild_at;
  if (is_full) shared.Rebuild();

  std::string unread;  // Backwards.
  const Place* known = place_.get();
  for (; known != nullptr && known->edition != shared.edition; known = known->before.get()) {
    for (size_t i = known->bytes.size(); i > 0; --i) unread.push_back(known->bytes[i - 1]);
  }
  std::ranges::reverse(unread);
  const int state = shared.Read(known != nullptr ? known->state : shared.cache->automaton.start(), unread);
  if (place_ != nullptr) {
    place_->state = state;
    place_->edition = shared.edition;
  }
  if (is_full) {
    // What every step needs does not count as growth, or each step would rebuild it.
    shared.cache->automaton.TokensToClose(state);
    shared.rebuild_at = shared.cache->automaton.bytes() + shared.cache_bytes;
  }
  return state;
}

bool Matcher::Accept(std::string_view bytes) {
  const int state = shared_->Read(State(), bytes);
  if (state == Automaton::kDead) return false;
  auto place = std::make_shared<Place>();
  place->before = std::move(place_);
  place->bytes = bytes;
  place->state = state;
  place->edition = shared_->edition;
  place_ = std::move(place);
  return true;
}

bool Matcher::IsMatch() const {
  const int state = State();
  return shared_->cache->automaton.IsMatch(state);
}

bool Matcher::CanContinue() const {
  const int state = State();
  return shared_->cache->automaton.NextBytes(state).high >= 0;
}

int Matcher::TokensToClose() const {
  const int state = State();
  return shared_->cache->automaton.TokensToClose(state);
}

void Matcher::FillMask(std::span<uint32_t> mask, int tokens_left) const {
  const int state = State();
  Shared::Cache& cache = *shared_->cache;
  Mask& kept = cache.masks[state % cache.masks.size()];
  kept.Update(cache.automaton, *shared_->trie, state, tokens_left);
  std::ranges::copy(kept.words(), mask.begin());
}

int Matcher::mask_words() const { return shared_->trie->mask_words(); }

std::string Matcher::ForcedBytes() const {
  int state = State();
  Automaton& automaton = shared_->cache->automaton;
  std::string forced;
  while (forced.size() < kMaxForcedBytes && !automaton.IsMatch(state)) {
    const auto [low, high] = automaton.NextBytes(state);
    if (low != high) break;
    forced.push_back(static_cast<char>(low));
    state = automaton.Next(state, low);
  }
  return forced;
}

}  // namespace nextword
