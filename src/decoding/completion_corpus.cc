#include "decoding/completion_corpus.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "decoding/completion_words.h"

namespace nextword {
namespace {

constexpr size_t kSortedBytes = 64;  // a limit, so that repeated texts take no longer to sort than others
constexpr size_t kMaxMatchBytes = 48;
constexpr size_t kMaxSamples = 32;  // of a pattern's matches, so that a common one costs no more

// Uses that agree for this long, or to a sentence's end, are of one phrase. The model knows the shorter
// idioms.
constexpr size_t kPhraseBytes = 28;
constexpr size_t kLeadBytes = 6;  // uses that also agree for this long before the match count as one

constexpr double kEvenOdds = 0.04;  // a match of which so many are expected by accident is as likely meant
constexpr double kLeastDiscount = 0.15;   // since even an old phrase may end differently
constexpr double kMinShare = 0.2;         // less would seldom win, and only take from the model's choice
constexpr double kOneWordWeight = 0.002;  // it tells only once typed letters have ruled most words out

bool StartsSentence(std::string_view text, size_t place) {
  const std::string_view before = text.substr(0, place > 0 && text[place - 1] == ' ' ? place - 1 : place);
  return before.empty() || before.ends_with('\n') || EndsSentence(before);
}

bool FollowsWord(std::string_view text, size_t place) {
  return place > 0 && text[place - 1] == ' ' && IsWordChar(LastChar(text.substr(0, place - 1)));
}

// Matches are sorted by what follows them, so evenly spaced ones give its shares.
std::vector<uint32_t> Sample(std::span<const uint32_t> matches) {
  std::vector<uint32_t> sample(std::min(matches.size(), kMaxSamples));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = matches[i * matches.size() / sample.size()];
  return sample;
}

double& WeightOf(TokenId token, std::vector<Corpus::Vote>& votes) {
  const auto vote = std::ranges::find(votes, token, &Corpus::Vote::token);
  return vote != votes.end() ? vote->weight : votes.emplace_back(token, 0).weight;
}

}  // namespace

Corpus::Corpus(std::string text) : text_(std::move(text)) {
  for (size_t place = 0; place < text_.size(); ++place) {
    if (StartsWord(text_, place)) word_starts_.push_back(place);
  }
  const auto before = [&](uint32_t a, uint32_t b) { return From(a, kSortedBytes) < From(b, kSortedBytes); };
  // A heap sort has a fraction of the code of std::sort.
  std::ranges::make_heap(word_starts_, before);
  std::ranges::sort_heap(word_starts_, before);
}

// A token has its weight from the n-gram that favours it most. A match counts for as much as it is unlikely
// to be an accident, so rare words and long matches count most.
std::vector<Corpus::Vote> Corpus::Votes(std::string_view history, std::string_view typed,
                                        const Tokenizer& tokenizer) const {
  std::vector<Vote> votes;
  const auto all_words = static_cast<double>(word_starts_.size());
  double accidents = 0;  // how often the match is expected in a text of these words
  for (size_t size = 1, shorter = 0; size <= std::min(history.size(), kMaxMatchBytes); ++size) {
    if (!StartsWord(history, history.size() - size)) continue;
    const std::string_view match = history.substr(history.size() - size);
    const std::span<const uint32_t> matches = Find(match);
    if (matches.empty()) break;
    const std::string_view first_word = match.substr(0, size - std::exchange(shorter, size));
    const auto uses = static_cast<double>(Find(first_word).size());
    const bool one_word = first_word == match;
    // Neighbours predict each other, so an earlier word has about half the news that its count would say.
    accidents = one_word ? uses : accidents * std::sqrt(uses / all_words);
    if (one_word && !HasLetter(typed)) continue;
    const Match ngram = {.places = Sample(matches),
                         .size = size,
                         .discount = std::max(accidents / (accidents + kEvenOdds), kLeastDiscount),
                         .follows_word = FollowsWord(history, history.size() - size)};
    for (const auto& [token, share] : Shares(ngram, typed, tokenizer)) {
      if (share < kMinShare) continue;
      double& weight = WeightOf(token, votes);
      weight = std::max(weight, one_word ? kOneWordWeight * share : share);
    }
  }
  // Where n-grams disagree, the stronger takes its weight first, and the others share in what is left.
  double left = 1;
  for (auto vote = votes.begin(); vote != votes.end(); ++vote) {
    std::iter_swap(vote, std::ranges::max_element(vote, votes.end(), {}, &Vote::weight));
    vote->weight *= left;
    left -= vote->weight;
  }
  return votes;
}

// As in Kneser-Ney smoothing, a phrase is discounted unless it has followed several different words.
// Otherwise "in the" would lead into any phrase that holds those words.
std::vector<Corpus::Vote> Corpus::Shares(const Match& match, std::string_view typed,
                                         const Tokenizer& tokenizer) const {
  std::vector<Vote> shares;
  for (std::span<const uint32_t> left = match.places; !left.empty();) {
    const std::string_view phrase = PhraseAfter(left.front(), match.size);
    const auto is_other = [&](uint32_t place) { return PhraseAfter(place, match.size) != phrase; };
    const std::span<const uint32_t> uses(left.begin(), std::ranges::find_if(left, is_other));
    left = left.subspan(uses.size());

    const size_t next = uses.front() + match.size;
    if (From(next, typed.size()) != typed) continue;
    const double share = static_cast<double>(uses.size()) / static_cast<double>(match.places.size());
    const double trust = 1 - (match.discount / CountLeads(uses, match.follows_word));
    if (const auto token = TokenAt(next, phrase, tokenizer)) WeightOf(*token, shares) += share * trust;
  }
  return shares;
}

std::string_view Corpus::PhraseAfter(uint32_t place, size_t size) const {
  const std::string_view next = From(place + size, kPhraseBytes);
  const size_t word_end = next.find(' ', kPhraseBytes - std::min(size, kPhraseBytes - 1));
  const size_t last_mark = std::min(next.find_first_of(".!?\n"), next.size());
  return next.substr(0, std::min(word_end, last_mark + 1));
}

// That a phrase opens sentences, however often, is only one reason to expect it within a sentence.
int Corpus::CountLeads(std::span<const uint32_t> uses, bool follows_word) const {
  const auto lead_of = [&](uint32_t place) {
    if (StartsSentence(text_, place)) return std::string_view();
    return From(place - std::min<size_t>(place, kLeadBytes), kLeadBytes);
  };
  std::vector<std::string_view> leads;
  for (const uint32_t place : uses) {
    const std::string_view lead = lead_of(place);
    if ((lead.empty() && !follows_word) || std::ranges::count(leads, lead) == 0) leads.push_back(lead);
  }
  return static_cast<int>(leads.size());
}

// The words on both sides of `place` are encoded, since a token may reach across it.
std::optional<TokenId> Corpus::TokenAt(size_t place, std::string_view phrase,
                                       const Tokenizer& tokenizer) const {
  size_t start = place - LastWord(From(0, place)).size();
  if (start > 0 && text_[start - 1] == ' ') --start;
  const size_t end = place + std::min(phrase.size(), phrase.find(' ', 1));
  for (const TokenId token : tokenizer.EncodeContinuation(From(start, end - start))) {
    if (start == place) return token;
    start += tokenizer.Bytes(token).size();
  }
  return std::nullopt;
}

Corpus::Word Corpus::CommonestWord(std::string_view start) const {
  if (start.empty()) return {};
  const std::span<const uint32_t> matches = Find(start);
  const std::vector<uint32_t> sample = Sample(matches);
  const auto rest_at = [&](uint32_t place) { return FirstWord(From(place + start.size(), kSortedBytes)); };
  Word best;
  for (const uint32_t place : sample) {
    const auto alike = static_cast<double>(std::ranges::count(sample, rest_at(place), rest_at));
    const double count = alike * static_cast<double>(matches.size()) / static_cast<double>(sample.size());
    if (count > best.count) best = {rest_at(place), count};
  }
  return best;
}

std::span<const uint32_t> Corpus::Find(std::string_view pattern) const {
  pattern = pattern.substr(0, kSortedBytes);
  return std::ranges::equal_range(word_starts_, pattern, {},
                                  [&](uint32_t place) { return From(place, pattern.size()); });
}

std::string_view Corpus::From(size_t place, size_t size) const {
  return std::string_view(text_).substr(std::min(place, text_.size()), size);
}

}  // namespace nextword
