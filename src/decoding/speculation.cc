#include "decoding/speculation.h"

#include <algorithm>

#include "decoding/prefix_cache.h"

namespace nextword {
namespace {

constexpr int kMaxGuesses = 15;
constexpr int kMaxPause = 64;

// Later guesses stand only if the first does, so they wait until the match is this much longer than the
// least.
constexpr int kMatchBeforeSecond = 5;

}  // namespace

// A guess costs about half a step. In chats, code and stories, the first one stands half the time after a
// match of 3 tokens, two times in three after 4 or 5, and over nine in ten after 12. It stands less often
// before a high draw, which passes over the likeliest token. A model that goes back only to a snapshot needs
// the best odds, since a wrong guess has it read the right ones before it again.
int MinMatch(const LanguageModel& model, double draw) {
  const bool rewinds_anywhere = model.RewindPoint({}, 1) == 1;
  return (rewinds_anywhere ? 4 : 12) + static_cast<int>(3 * draw);
}

std::vector<TokenId> LookUpGuesses(std::span<const TokenId> tokens, int min_match, int limit) {
  const int size = static_cast<int>(tokens.size());
  const int longest_useful = min_match + kMatchBeforeSecond + (limit / 2);
  int best_length = 0;
  int best_end = 0;
  for (int end = size - 1; end > best_length && best_length < longest_useful; --end) {
    int length = 0;
    while (length < std::min(end, longest_useful) && tokens[end - 1 - length] == tokens[size - 1 - length]) {
      ++length;
    }
    if (length > best_length) {
      best_length = length;
      best_end = end;
    }
  }

  std::vector<TokenId> guesses;
  if (best_length < min_match) return guesses;
  // A match near the end means that the text is looping, so the guesses wrap around.
  const std::span<const TokenId> source = tokens.subspan(best_end);
  const int further = 2 * std::max(best_length - min_match - kMatchBeforeSecond, 0);
  while (std::ssize(guesses) < std::min(limit, 1 + further)) {
    guesses.push_back(source[guesses.size() % source.size()]);
  }
  return guesses;
}

absl::StatusOr<bool> Drafter::Extend(const Decoder& decoder, const Session& text,
                                     const SamplingOptions& options, int limit,
                                     std::vector<TokenId>& guesses) {
  limit = std::min(limit, decoder.draft->model().context_length() - text.size());
  if (limit <= 0) return true;
  if (guesses.empty()) RETURN_IF_ERROR(Follow(*decoder.draft, text));
  DecodingState state = text.state();
  for (const TokenId guess : guesses) state.Append(guess);
  while (std::ssize(guesses) < limit) {
    ASSIGN_OR_RETURN(const bool ready, session_->Request());
    if (!ready) return false;
    const auto sample = [&](const Allowed* allowed) {
      History history = text.history(allowed);
      history.tokens = session_->tokens();
      return decoder.sampler.Sample(session_->logits(), options, history);
    };
    const absl::StatusOr<TokenId> guess = state.Choose(text.ending(), sample);
    // A dead end on a guessed path is no error: the real text may never get there.
    if (!guess.ok() || decoder.IsEnd(*guess)) break;
    guesses.push_back(*guess);
    state.Append(*guess);
    session_->Push(*guess);
  }
  return true;
}

absl::Status Drafter::Follow(Engine& engine, const Session& text) {
  if (session_ == nullptr) {
    ASSIGN_OR_RETURN(session_, Session::Create(engine, text.tokens()));
  }
  const int common = CommonPrefix(session_->tokens(), text.tokens());
  session_->Truncate(common);
  return session_->Append(text.tokens().subspan(common));
}

void GuessBudget::Record(int guessed, int accepted) {
  if (guessed == 0) {
    pause_ = std::max(pause_ - 1, 0);
  } else if (accepted == guessed) {
    // With the real token, 3, 7 or 15 guesses fill the kernels' groups of four.
    if (guessed == length_) length_ = std::min((2 * length_) + 1, kMaxGuesses);
    next_pause_ = std::max(next_pause_ / 2, 2);
  } else {
    length_ = std::max(length_ / 2, 1);
    if (2 * accepted >= guessed) return;
    pause_ = next_pause_;
    next_pause_ = std::min(2 * next_pause_, kMaxPause);
  }
}

}  // namespace nextword
