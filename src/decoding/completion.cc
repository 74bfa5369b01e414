#include "decoding/completion.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"

namespace nextword {
namespace {

constexpr size_t kMaxSpellings = 3;
constexpr double kNegligibleShare = 0.02;  // of the chance found so far; such a spelling is not worth a pass
constexpr size_t kSpareOpenings = 2;       // since some come to nothing, or turn out alike

// The least chances of going on past a word. See "Tuning" in docs/suggestions.md.
constexpr double kSureOfWord = 0.4;
constexpr double kSureOfNeededWord = 0.2;  // without it, the word before would dangle
constexpr double kSureOfMark = 0.7;        // a wrong comma spoils the word that it is attached to

constexpr double kMayEnd = 0.02;          // after "the" or "and", a phrase's end has less chance than this
constexpr double kLineBreakWeight = 0.1;  // a model has read much text that was wrapped at any word
constexpr float kNegligibleLogprob = -10;

std::string BytesOf(std::span<const TokenId> tokens, const Tokenizer& tokenizer) {
  std::string bytes;
  for (const TokenId token : tokens) bytes += tokenizer.Bytes(token);
  return bytes;
}

// Inserts into a list of at most `limit`, likeliest first.
template <typename Choice>
void Offer(std::vector<Choice>& best, size_t limit, Choice choice) {
  const auto place =
      std::ranges::find_if(best, [&](const Choice& other) { return other.logprob < choice.logprob; });
  best.insert(place, std::move(choice));
  if (best.size() > limit) best.pop_back();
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
  completion->word_ = BytesOf(window.word, cache.decoder().tokenizer);
  completion->word_tokens_ = std::move(window.word);
  if (completion->options_.max_tokens > 0 && !completion->suffix_.splits_word())
    completion->spellings_.push_back({completion->prompt_, 0, 0});
  return completion;
}

Completion::Completion(CompletionCache& cache, std::string_view text, CompletionOptions options)
    : cache_(cache),
      decoder_(cache.decoder()),
      options_(std::move(options)),
      suffix_(text, options_.suffix),
      recall_(options_.context, text) {}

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
  if (!spellings_.empty()) RETURN_IF_ERROR(Heal());
  for (Growing& growing : std::exchange(growing_, {})) {
    ASSIGN_OR_RETURN(const bool goes_on, Grow(growing));
    if (goes_on) growing_.push_back(std::move(growing));
  }
  if (done()) StartGrowing();
  return absl::OkStatus();
}

absl::Status Completion::Heal() {
  std::vector<Choice> within_word;
  for (const Spelling& spelling : std::exchange(spellings_, {}))
    RETURN_IF_ERROR(Expand(spelling, within_word));
  for (const auto& [parent, tokens, logprob, recalled] : within_word) {
    if (std::exp(logprob) < kNegligibleShare * typed_chance_) break;
    const size_t typed = parent.typed + decoder_.tokenizer.Bytes(tokens.front()).size();
    spellings_.push_back({cache_.Extend(*parent.session, tokens.front()), typed, logprob});
  }
  if (spellings_.empty() && typed_chance_ == 0) TakeWordAsTyped();
  if (spellings_.empty()) OfferRecalledWord();
  return absl::OkStatus();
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
    if (!within && !rest.empty()) typed_chance_ += std::exp(logprob);

    std::vector<Choice>& best = within ? within_word : openings_;
    const size_t limit = within ? kMaxSpellings : options_.count + kSpareOpenings;
    if (best.size() == limit && logprob <= best.back().logprob) continue;
    if (within || !BreaksLine(bytes.substr(rest.size()))) Offer(best, limit, {spelling, {token}, logprob});
  }
  return absl::OkStatus();
}

void Completion::OfferRecalledWord() {
  const std::string rest(recall_.Rest(recall_.typed()).value_or(""));
  if (rest.empty()) return;
  std::vector<TokenId> tokens = decoder_.tokenizer.EncodeContinuation(word_ + rest);
  if (BytesOf(tokens, decoder_.tokenizer) != word_ + rest) return;  // the vocabulary lacks some character
  const double chance = recall_.chance() + (StartsName(recall_.typed()) ? typed_chance_ : 0);
  typed_chance_ += chance;
  Offer(openings_, openings_.size() + 1,
        {{prompt_, 0, 0}, std::move(tokens), std::log(chance), /*recalled=*/true});
}

// Starts on the next openings that could still be among the best.
void Completion::StartGrowing() {
  const std::vector<Suggestion> found = results();
  for (; !openings_.empty(); openings_.erase(openings_.begin())) {
    Choice& opening = openings_.front();
    const double logprob = std::min(opening.logprob - std::log(typed_chance_), 0.0);
    const auto better = std::ranges::count_if(
        found, [&](const Suggestion& other) { return other.worth >= std::exp(logprob); });
    if (std::exp(logprob) < options_.min_probability || better + std::ssize(growing_) >= options_.count)
      break;
    growing_.push_back({.session = opening.parent.session,
                        .bytes = word_.substr(0, opening.parent.typed),
                        .forced = std::move(opening.tokens),
                        .recalled = opening.recalled,
                        .so_far = {.logprob = logprob},
                        .result = results_.size()});
    results_.emplace_back();
  }
}

// Takes one more token, unless the suggestion is over.
absl::StatusOr<bool> Completion::Grow(Growing& growing) {
  cache_.Keep(growing.session);
  if (!growing.forced.empty()) {
    const TokenId token = growing.forced.front();
    growing.forced.erase(growing.forced.begin());
    return Append(growing, token);
  }
  ASSIGN_OR_RETURN(const std::vector<TokenLogprob> top,
                   decoder_.sampler.TopTokens(growing.session->logits(), 1));
  const auto [token, logprob] = top.front();
  const std::string_view bytes = decoder_.tokenizer.Bytes(token);

  if (!growing.recalled && ContinuesWord(bytes) && FollowName(growing)) return Grow(growing);
  if (std::exchange(growing.recalled, false) || !ContinuesWord(bytes)) {
    if (suffix_.IsRepeatedIn(growing.bytes, word_.size())) return false;
    ASSIGN_OR_RETURN(const bool good, IsGoodEnd(growing));
    if (good) EndHere(growing);
    if (ContinuesWord(bytes) || EndsSentence(growing.bytes)) return false;
    const bool mark = !bytes.starts_with(' ') && !HasLetter(bytes);
    if (std::exp(logprob) < (mark ? kSureOfMark : good ? kSureOfWord : kSureOfNeededWord)) return false;
  }
  if (decoder_.IsEnd(token) || decoder_.tokenizer.IsControl(token) || BreaksLine(bytes)) return false;
  growing.so_far.logprob += logprob;
  if (std::exp(growing.so_far.logprob) < options_.min_probability) return false;
  return Append(growing, token);
}

// A model that copies a name often slips in its last tokens, and a misspelt name is worse than none.
bool Completion::FollowName(Growing& growing) {
  const std::string_view word = LastWord(growing.bytes);
  const std::optional<std::string_view> rest = StartsName(word) ? recall_.Rest(word) : std::nullopt;
  if (!rest) return false;
  growing.forced = decoder_.tokenizer.EncodeContinuation(*rest);
  growing.recalled = true;
  return true;
}

absl::StatusOr<bool> Completion::Append(Growing& growing, TokenId token) {
  std::vector<Step>& steps = growing.so_far.steps;
  if (std::ssize(steps) == options_.max_tokens || growing.session->room() == 0) return false;
  const size_t known = std::max(growing.bytes.size(), word_.size());
  growing.bytes += decoder_.tokenizer.Bytes(token);
  if (growing.bytes.size() > word_.size()) {
    ASSIGN_OR_RETURN(TokenStats stats, decoder_.sampler.Describe(growing.session->logits(), token));
    auto [delta, stopped] = growing.held.Push(std::string_view(growing.bytes).substr(known), options_.stop);
    growing.so_far.text += delta;
    steps.push_back({token, std::move(stats), std::move(delta)});
    if (stopped) {
      if (!suffix_.IsRepeatedIn(word_ + growing.so_far.text, word_.size())) EndHere(growing);
      return false;
    }
  }
  growing.session = cache_.Extend(*growing.session, token);
  return true;
}

// One word is always worth offering. More must not dangle, and so must end where the model could go on with
// the rest of the line, or close a phrase. Marks alone may only follow a word, or they would pile up.
absl::StatusOr<bool> Completion::IsGoodEnd(const Growing& growing) {
  const std::string_view added = std::string_view(growing.bytes).substr(word_.size());
  if (!HasLetter(added) && (added.starts_with(' ') || !HasLetter(LastChar(word_)))) return false;
  if (ClosesPhrase(LastChar(added))) {
    if (!suffix_.goes_on()) return true;
  } else if (results_[growing.result].steps.empty() && !added.ends_with(' ')) {
    return true;
  }
  ASSIGN_OR_RETURN(const std::span<const float> logprobs,
                   decoder_.sampler.LogSoftmax(growing.session->logits()));
  double chance = 0;
  for (TokenId token = 0; token < std::ssize(logprobs); ++token) {
    if (logprobs[token] < kNegligibleLogprob) continue;
    const std::string_view bytes = decoder_.tokenizer.Bytes(token);
    if (decoder_.IsEnd(token) ? !suffix_.goes_on() : suffix_.StartsWith(bytes))
      chance += std::exp(logprobs[token]) * (BreaksLine(bytes) ? kLineBreakWeight : 1);
  }
  return chance >= kMayEnd;
}

void Completion::EndHere(const Growing& growing) {
  Suggestion suggestion = growing.so_far;
  const auto add = [&](std::string_view text) {
    suggestion.steps.back().delta += text;
    suggestion.text += text;
  };
  add(HeldText(growing.held).Flush());
  if (absl::StripAsciiWhitespace(suggestion.text).empty()) return;
  if (suffix_.needs_space() && !suggestion.text.ends_with(' ')) add(" ");

  Suggestion& result = results_[growing.result];
  suggestion.worth = result.worth;
  if (result.worth == 0 && suggestion.text.size() > 1) suggestion.worth = std::exp(suggestion.logprob);
  result = std::move(suggestion);
}

std::vector<Suggestion> Completion::results() const {
  std::vector<Suggestion> best;
  for (const Suggestion& suggestion : results_) {
    if (suggestion.text.empty() || std::ranges::count(best, suggestion.text, &Suggestion::text) > 0) continue;
    const auto is_worse = [&](const Suggestion& other) { return other.worth < suggestion.worth; };
    best.insert(std::ranges::find_if(best, is_worse), suggestion);
  }
  if (std::ssize(best) > options_.count) best.resize(options_.count);
  return best;
}

}  // namespace nextword
