#include "decoding/completion.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"

namespace nextword {
namespace {

constexpr int kProseTokens = 8;
constexpr int kCodeTokens = 24;
constexpr size_t kMatchedTokens = 16;  // how far back a text is compared with the corpus

// A corpus is to spell only what the model can make little of.
constexpr double kCorpusWordWeight = 0.1;  // against a word of the draft
constexpr double kMaxCountedUses = 5;

constexpr size_t kMaxSpellings = 3;
constexpr double kNegligibleShare = 0.02;  // of the chance found so far; such a spelling is not worth a pass
constexpr size_t kSpareOpenings = 2;       // since some come to nothing, or turn out alike

// The least chances of going on past a word. Lower ones save no more keys, and are more often wrong.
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

std::string_view UpToLineBreak(std::string_view bytes) {
  return bytes.substr(0, bytes.find_first_of("\r\n"));
}

// The likeliest token that starts with these bytes, if there is one.
std::optional<TokenId> LikeliestWith(std::string_view start, std::span<const float> logprobs,
                                     const Tokenizer& tokenizer) {
  std::optional<TokenId> best;
  for (TokenId token = 0; token < std::ssize(logprobs); ++token) {
    if ((!best || logprobs[token] > logprobs[*best]) && tokenizer.Bytes(token).starts_with(start))
      best = token;
  }
  return best;
}

// A corpus may bear the model out, or replace its choice, but never just weaken that. To replace a word, it
// must be surer than the model. A mark saves no keys, so it is enough to outweigh one in the mix.
bool IsHeard(const Corpus::Vote& vote, std::string_view typed, std::span<const float> own,
             const Tokenizer& tokenizer) {
  const std::optional<TokenId> choice = LikeliestWith(typed, own, tokenizer);
  if (!choice || choice == vote.token) return true;
  const double chance = std::exp(own[*choice]);
  return vote.weight > (HasLetter(tokenizer.Bytes(*choice)) ? chance : (1 - vote.weight) * chance);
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
  const auto code_suffix = options.code ? std::optional<std::string_view>(options.suffix) : std::nullopt;
  ASSIGN_OR_RETURN(CompletionWindow window, cache.Window(options.context, text, code_suffix));
  std::unique_ptr<Completion> completion(new Completion(cache, text, std::move(options)));
  ASSIGN_OR_RETURN(completion->prompt_, cache.Open(window.prompt));
  completion->word_ = BytesOf(window.word, cache.decoder().tokenizer);
  completion->word_tokens_ = std::move(window.word);
  if (completion->max_tokens_ > 0 && !completion->suffix_.splits_word())
    completion->spellings_.push_back({completion->prompt_, 0, 0});
  return completion;
}

Completion::Completion(CompletionCache& cache, std::string_view text, CompletionOptions options)
    : cache_(cache),
      decoder_(cache.decoder()),
      options_(std::move(options)),
      max_tokens_(options_.max_tokens.value_or(options_.code ? kCodeTokens : kProseTokens)),
      suffix_(text, options_.suffix),
      code_gap_(text, options_.suffix),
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

// The model's log-probabilities, mixed with the corpus's if that is heard. `typed` is what is known to come
// next. They are valid until the next call.
absl::StatusOr<std::span<const float>> Completion::NextLogprobs(const Session& session,
                                                                std::string_view typed) {
  ASSIGN_OR_RETURN(const std::span<const float> own, decoder_.sampler.LogSoftmax(session.logits()));
  if (options_.corpus == nullptr) return own;
  const std::span<const TokenId> last =
      session.tokens().last(std::min<size_t>(session.size(), kMatchedTokens));
  const std::vector<Corpus::Vote> votes =
      options_.corpus->Votes(BytesOf(last, decoder_.tokenizer), typed, decoder_.tokenizer);
  if (votes.empty() || !IsHeard(votes.front(), typed, own, decoder_.tokenizer)) return own;
  double model_share = 1;
  for (const Corpus::Vote& vote : votes) model_share -= vote.weight;
  const auto shift = static_cast<float>(std::log(model_share));
  mixed_.assign(own.begin(), own.end());
  for (float& logprob : mixed_) logprob += shift;
  for (const Corpus::Vote& vote : votes)
    mixed_[vote.token] = static_cast<float>(std::log(std::exp(double{mixed_[vote.token]}) + vote.weight));
  return mixed_;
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
  if (!spellings_.empty()) return absl::OkStatus();
  OfferRecalledWord();
  return OfferCorpusWord();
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
  const std::string_view rest = std::string_view(word_).substr(spelling.typed);
  ASSIGN_OR_RETURN(const std::span<const float> logprobs, NextLogprobs(*spelling.session, rest));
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
    // In code, one token often holds the end of a line with its break.
    const std::string_view added = within ? "" : bytes.substr(rest.size());
    if (!BreaksLine(options_.code ? added.substr(0, 1) : added))
      Offer(best, limit, {spelling, {token}, logprob});
  }
  return absl::OkStatus();
}

void Completion::OfferRecalledWord() {
  const bool name = !options_.code && StartsName(recall_.typed());
  OfferWord(recall_.Rest(recall_.typed()).value_or(""), recall_.chance() + (name ? typed_chance_ : 0));
}

// A word of the corpus has no context to speak for it. So it is offered only if the model cannot have weighed
// it as one token, and if it explains the typed letters better than all other ideas together.
absl::Status Completion::OfferCorpusWord() {
  if (options_.corpus == nullptr) return absl::OkStatus();
  const auto [rest, count] = options_.corpus->CommonestWord(recall_.typed());
  const double use =
      kCorpusWordWeight * std::min(count, kMaxCountedUses) * ChanceOfUse(options_.corpus->size());
  if (use <= typed_chance_ || decoder_.tokenizer.EncodeContinuation(word_ + std::string(rest)).size() == 1)
    return absl::OkStatus();
  ASSIGN_OR_RETURN(const double word_starts, ChanceThatWordStarts());
  if (use * word_starts > typed_chance_) OfferWord(rest, use * word_starts);
  return absl::OkStatus();
}

// If the model expected "Aldwych" and the writer typed "Aldwy es", its chances for all words here are tiny,
// which says nothing against its choice among them.
absl::StatusOr<double> Completion::ChanceThatWordStarts() {
  if (!word_.starts_with(' ')) return 1;
  ASSIGN_OR_RETURN(const std::span<const float> logprobs, decoder_.sampler.LogSoftmax(prompt_->logits()));
  double chance = 0;
  for (TokenId token = 0; token < std::ssize(logprobs); ++token) {
    if (decoder_.tokenizer.Bytes(token).starts_with(' ')) chance += std::exp(logprobs[token]);
  }
  return chance;
}

void Completion::OfferWord(std::string_view rest, double chance) {
  if (rest.empty()) return;
  const std::string word = word_ + std::string(rest);
  std::vector<TokenId> tokens = decoder_.tokenizer.EncodeContinuation(word);
  if (BytesOf(tokens, decoder_.tokenizer) != word) return;  // the vocabulary lacks some character
  typed_chance_ += chance;
  bool recalled = true;  // unless the model has the word too, and so knows whether it goes on
  std::erase_if(openings_, [&](const Choice& other) {
    const bool same = word_.substr(0, other.parent.typed) + BytesOf(other.tokens, decoder_.tokenizer) == word;
    if (same) {
      chance += std::exp(other.logprob);
      recalled = other.recalled;
    }
    return same;
  });
  Offer(openings_, openings_.size() + 1, {{prompt_, 0, 0}, std::move(tokens), std::log(chance), recalled});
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
  ASSIGN_OR_RETURN(const std::span<const float> logprobs, NextLogprobs(*growing.session));
  const auto token = static_cast<TokenId>(std::ranges::max_element(logprobs) - logprobs.begin());
  return options_.code ? GrowCode(growing, logprobs, token) : GrowProse(growing, token, logprobs[token]);
}

absl::StatusOr<bool> Completion::GrowProse(Growing& growing, TokenId token, float logprob) {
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

// Code goes on to the end of its line or of the gap, and is then cut.
absl::StatusOr<bool> Completion::GrowCode(Growing& growing, std::span<const float> logprobs, TokenId token) {
  if (decoder_.IsEnd(token) || decoder_.tokenizer.IsControl(token)) {
    EndCode(growing, CodeGap::Stop::kTextEnd);
    return false;
  }
  const std::string_view bytes = UpToLineBreak(decoder_.tokenizer.Bytes(token));
  if (EndCode(growing, bytes.empty() ? CodeGap::Stop::kLineEnd : CodeGap::Stop::kLimit, bytes)) return false;
  // Tokens such as ");" and ");\n" are one answer to what comes next.
  double chance = 0;
  for (TokenId other = 0; other < std::ssize(logprobs); ++other) {
    if (logprobs[other] < logprobs[token] + kNegligibleLogprob) continue;
    if (decoder_.tokenizer.Bytes(other).starts_with(bytes)) chance += std::exp(logprobs[other]);
  }
  growing.so_far.logprob += std::min(std::log(chance), 0.0);
  if (std::exp(growing.so_far.logprob) < options_.min_probability) return false;
  return Append(growing, token);
}

// Makes the result of the code so far, given the start of what the model would write next. True if it is
// final.
bool Completion::EndCode(const Growing& growing, CodeGap::Stop stop, std::string_view next) {
  const std::string& text = growing.so_far.text;
  const CodeGap::Fit fit = code_gap_.FitOf(text + std::string(next), stop);
  Suggestion result;
  for (const size_t end : fit.ends) {
    if (end > text.size()) break;
    result.steps.clear();
    for (size_t size = 0; size < end; size += result.steps.back().delta.size()) {
      Step& step = result.steps.emplace_back(growing.so_far.steps[result.steps.size()]);
      step.delta.resize(std::min(step.delta.size(), end - size));
    }
    result.text = text.substr(0, end);
    result.logprob = growing.logprobs[result.steps.size() - 1];
    result.prefixes.push_back({result.text, result.logprob});
    result.worth = std::exp(result.prefixes.front().logprob);
  }
  results_[growing.result] = std::move(result);
  const bool needs_next = !fit.ends.empty() && fit.ends.back() > text.size();
  return stop != CodeGap::Stop::kLimit || (fit.met_suffix && !needs_next);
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
  if (std::ssize(steps) == max_tokens_ || growing.session->room() == 0) return false;
  const size_t known = std::max(growing.bytes.size(), word_.size());
  growing.bytes += decoder_.tokenizer.Bytes(token);
  if (growing.bytes.size() > word_.size()) {
    ASSIGN_OR_RETURN(TokenStats stats, decoder_.sampler.Describe(growing.session->logits(), token));
    const std::string_view added = std::string_view(growing.bytes).substr(known);
    auto [delta, stopped] = growing.held.Push(UpToLineBreak(added), options_.stop);
    growing.so_far.text += delta;
    steps.push_back({token, std::move(stats), std::move(delta)});
    growing.logprobs.push_back(growing.so_far.logprob);
    if (options_.code) {
      const CodeGap::Stop stop =
          stopped || BreaksLine(added) ? CodeGap::Stop::kLineEnd : CodeGap::Stop::kLimit;
      if (EndCode(growing, stop)) return false;
    } else if (stopped) {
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
  suggestion.prefixes = std::move(result.prefixes);
  if (suggestion.text == result.text) suggestion.prefixes.pop_back();  // a stop string took what came since
  suggestion.prefixes.push_back({suggestion.text, suggestion.logprob});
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
