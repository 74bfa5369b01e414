#include "decoding/completion.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "decoding/completion_window.h"
#include "decoding/text_stream.h"

namespace nextword {
namespace {

constexpr size_t kMaxSpellings = 3;
constexpr double kNegligibleShare = 0.02;  // of the chance found so far; such a spelling is not worth a pass
constexpr size_t kSpareOpenings = 1;       // since some turn out blank or alike
constexpr double kConfident = 0.4;         // the least chance of a token that starts a further word

// Inserts into a list of at most `limit`, likeliest first.
template <typename Choice>
void Offer(std::vector<Choice>& best, size_t limit, const std::shared_ptr<Session>& parent, TokenId token,
           size_t typed, double logprob) {
  if (best.size() == limit && logprob <= best.back().logprob) return;
  const auto place = std::ranges::find_if(best, [&](const Choice& other) { return other.logprob < logprob; });
  best.insert(place, {parent, token, typed, logprob});
  if (best.size() > limit) best.pop_back();
}

// Turns each step's raw bytes into printable text, and ends the suggestion at a stop string.
std::string Spell(Suggestion& suggestion, std::span<const std::string> stop) {
  std::vector<Step>& steps = suggestion.steps;
  TextStream stream(stop);
  for (size_t i = 0; i < steps.size(); ++i) {
    TextStream::Output output = stream.Push(steps[i].delta);
    steps[i].delta = std::move(output.delta);
    for (; output.stopped && steps.size() > i + 1; steps.pop_back())
      suggestion.logprob -= steps.back().stats.logprob;
  }
  if (!steps.empty()) steps.back().delta += stream.Flush();
  return std::string(stream.text());
}

}  // namespace

absl::StatusOr<std::unique_ptr<Completion>> Completion::Start(CompletionCache& cache, std::string_view text,
                                                              CompletionOptions options) {
  if (!(options.min_probability >= 0 && options.min_probability <= 1)) {
    return InvalidArgument("minProbability must be from 0 to 1.");
  }
  ASSIGN_OR_RETURN(CompletionWindow window, cache.Window(options.context, text));
  std::unique_ptr<Completion> completion(new Completion(cache, text, std::move(options)));
  ASSIGN_OR_RETURN(completion->prompt_, cache.Open(window.prompt));
  for (const TokenId token : window.word) completion->word_ += cache.decoder().tokenizer.Bytes(token);
  completion->word_tokens_ = std::move(window.word);
  if (completion->options_.max_tokens > 0 && !completion->suffix_.splits_word())
    completion->spellings_.push_back({completion->prompt_, 0, 0});
  return completion;
}

Completion::Completion(CompletionCache& cache, std::string_view text, CompletionOptions options)
    : cache_(cache),
      decoder_(cache.decoder()),
      options_(std::move(options)),
      suffix_(text, options_.suffix) {}

// Also after an abort: the next keystroke goes on from what has been read.
Completion::~Completion() {
  if (prompt_ != nullptr) prompt_->KeepPrefix();
}

absl::StatusOr<bool> Completion::Prepare() {
  std::vector<Session*> sessions;
  sessions.reserve(spellings_.size() + growing_.size());
  for (const Spelling& spelling : spellings_) sessions.push_back(spelling.session.get());
  for (const Growing& growing : growing_) sessions.push_back(growing.session.get());
  return RequestAll(sessions);
}

absl::Status Completion::Advance() {
  if (!spellings_.empty()) return Heal();
  for (Growing& growing : std::exchange(growing_, {})) {
    ASSIGN_OR_RETURN(const bool goes_on, Grow(growing));
    if (goes_on) growing_.push_back(std::move(growing));
  }
  return absl::OkStatus();
}

absl::Status Completion::Heal() {
  std::vector<Choice> within_word;
  for (const Spelling& spelling : std::exchange(spellings_, {}))
    RETURN_IF_ERROR(Expand(spelling, within_word));
  for (const Choice& choice : within_word) {
    if (std::exp(choice.logprob) < kNegligibleShare * typed_chance_) break;
    const size_t typed = choice.typed + decoder_.tokenizer.Bytes(choice.token).size();
    spellings_.push_back({cache_.Extend(*choice.parent, choice.token), typed, choice.logprob});
  }
  if (spellings_.empty() && typed_chance_ == 0) TakeWordAsTyped();
  return spellings_.empty() ? StartGrowing() : absl::OkStatus();
}

// A table gives most words no chance at all, and may still know what follows them.
void Completion::TakeWordAsTyped() {
  const std::vector<TokenId> tokens = std::exchange(word_tokens_, {});
  const auto session = std::make_shared<Session>(*prompt_);
  if (!tokens.empty() && session->Append(tokens).ok()) spellings_.push_back({session, word_.size(), 0});
}

// Sorts the tokens that agree with the typed word into those that stay within it and those that reach past
// it.
absl::Status Completion::Expand(const Spelling& spelling, std::vector<Choice>& within_word) {
  if (spelling.session->room() == 0) return absl::OkStatus();
  cache_.Keep(spelling.session);
  ASSIGN_OR_RETURN(const std::span<const float> logprobs,
                   decoder_.sampler.LogSoftmax(spelling.session->logits()));
  const std::string_view rest = std::string_view(word_).substr(spelling.typed);
  if (rest.empty()) typed_chance_ += std::exp(spelling.logprob);
  for (TokenId token = 0; token < std::ssize(logprobs); ++token) {
    const std::string_view bytes = decoder_.tokenizer.Bytes(token);
    const bool within = rest.starts_with(bytes);
    if (!within && !bytes.starts_with(rest)) continue;
    const double logprob = spelling.logprob + logprobs[token];
    if (bytes.empty() || std::isinf(logprob) || decoder_.tokenizer.IsControl(token)) continue;
    if (within) {
      Offer(within_word, kMaxSpellings, spelling.session, token, spelling.typed, logprob);
      continue;
    }
    if (!rest.empty()) typed_chance_ += std::exp(logprob);
    if (BreaksLine(bytes.substr(rest.size()))) continue;
    Offer(openings_, options_.count + kSpareOpenings, spelling.session, token, spelling.typed, logprob);
  }
  return absl::OkStatus();
}

absl::Status Completion::StartGrowing() {
  for (const Choice& opening : std::exchange(openings_, {})) {
    const double logprob = std::min(opening.logprob - std::log(typed_chance_), 0.0);
    if (std::exp(logprob) < options_.min_probability) break;
    ASSIGN_OR_RETURN(TokenStats stats, decoder_.sampler.Describe(opening.parent->logits(), opening.token));
    const std::string_view added =
        decoder_.tokenizer.Bytes(opening.token).substr(word_.size() - opening.typed);
    Growing growing{cache_.Extend(*opening.parent, opening.token),
                    {.logprob = logprob},
                    word_ + std::string(added),
                    results_.size()};
    growing.so_far.steps.push_back({opening.token, std::move(stats), std::string(added)});
    growing_.push_back(std::move(growing));
    results_.emplace_back();
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Completion::Grow(Growing& growing) {
  cache_.Keep(growing.session);
  const std::span<const float> logits = growing.session->logits();
  ASSIGN_OR_RETURN(const std::vector<TokenLogprob> top, decoder_.sampler.TopTokens(logits, 1));
  const auto [token, logprob] = top.front();
  const std::string_view bytes = decoder_.tokenizer.Bytes(token);
  Suggestion& so_far = growing.so_far;

  if (!ContinuesWord(bytes)) {
    if (suffix_.IsRepeatedIn(growing.text, word_.size())) return false;
    results_[growing.result] = so_far;
    if (std::exp(logprob) < kConfident) return false;
  }
  const bool ends = decoder_.IsEnd(token) || decoder_.tokenizer.IsControl(token) || BreaksLine(bytes);
  const bool full = std::ssize(so_far.steps) == options_.max_tokens || growing.session->room() == 0;
  if (ends || full || std::exp(so_far.logprob + logprob) < options_.min_probability) return false;

  ASSIGN_OR_RETURN(TokenStats stats, decoder_.sampler.Describe(logits, token));
  so_far.steps.push_back({token, std::move(stats), std::string(bytes)});
  so_far.logprob += logprob;
  growing.text += bytes;
  growing.session = cache_.Extend(*growing.session, token);
  return true;
}

std::vector<Suggestion> Completion::results() const {
  std::vector<Suggestion> distinct;
  std::vector<std::string> texts;
  for (Suggestion suggestion : results_) {
    std::string text = Spell(suggestion, options_.stop);
    if (absl::StripAsciiWhitespace(text).empty() || std::ranges::count(texts, text) > 0) continue;
    if (suffix_.needs_space() && !text.ends_with(' ')) suggestion.steps.back().delta += ' ';
    texts.push_back(std::move(text));
    distinct.push_back(std::move(suggestion));
    if (std::ssize(distinct) == options_.count) break;
  }
  return distinct;
}

}  // namespace nextword
