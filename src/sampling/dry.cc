#include "sampling/dry.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokenizer/tokenizer.h"

namespace nextword {
namespace {

class Breakers {
 public:
  Breakers(const DrySettings& settings, const Tokenizer* tokenizer) : tokenizer_(tokenizer) {
    if (tokenizer == nullptr) return;
    texts_ = {"\n", ":", "\"", "*"};
    if (settings.breakers) texts_.assign(settings.breakers->begin(), settings.breakers->end());
  }

  // How many of `tokens` spell the longest breaker that starts in the first of them, or 0.
  size_t LengthAt(std::span<const TokenId> tokens) const {
    size_t longest = 0;
    for (const std::string_view breaker : texts_) longest = std::max(longest, LengthOf(breaker, tokens));
    return longest;
  }

  size_t TokensAfterLast(std::span<const TokenId> text) const {
    for (size_t count = 1; count <= text.size(); ++count) {
      if (const size_t length = LengthAt(text.last(count)); length > 0) return count - length;
    }
    return text.size();
  }

 private:
  size_t LengthOf(std::string_view breaker, std::span<const TokenId> tokens) const {
    const std::string_view first = tokenizer_->Bytes(tokens.front());
    if (first.find(breaker) != std::string_view::npos) return 1;
    size_t longest = 0;
    for (size_t split = 1; split < breaker.size(); ++split) {
      if (!first.ends_with(breaker.substr(0, split))) continue;
      const std::vector<TokenId> rest = tokenizer_->Encode(breaker.substr(split), /*special=*/false);
      const bool follows =
          rest.size() < tokens.size() && std::ranges::equal(rest, tokens.subspan(1, rest.size()));
      if (follows) longest = std::max(longest, 1 + rest.size());
    }
    return longest;
  }

  const Tokenizer* tokenizer_;
  std::vector<std::string_view> texts_;
};

// For each shift from 1 on, how many of the text's last tokens also stand that much earlier. This is the
// Z-algorithm, run backwards: inside the match that reaches furthest, the text is a copy of its own end.
std::vector<size_t> RepeatLengths(std::span<const TokenId> text) {
  const auto from_end = text.rbegin();
  const auto at = [&](size_t back) { return from_end[static_cast<ptrdiff_t>(back)]; };
  std::vector<size_t> lengths(text.size());
  size_t match_shift = 0;
  size_t match_reach = 0;
  for (size_t shift = 1; shift < text.size(); ++shift) {
    size_t length = shift < match_reach ? std::min(lengths[shift - match_shift], match_reach - shift) : 0;
    while (shift + length < text.size() && at(length) == at(shift + length)) ++length;
    lengths[shift] = length;
    if (shift + length > match_reach) {
      match_shift = shift;
      match_reach = shift + length;
    }
  }
  return lengths;
}

}  // namespace

void Dry(Distribution& distribution, const DrySettings& settings, const History& history) {
  if (settings.multiplier == 0) return;
  const std::span<const TokenId> text = history.tokens;
  const Breakers breakers(settings, history.tokenizer);
  const size_t limit = breakers.TokensAfterLast(text);
  const std::vector<size_t> lengths = RepeatLengths(text);

  std::vector<int> longest(distribution.size(), -1);  // of the repeats that each token would go on with
  for (size_t shift = 1; shift < text.size(); ++shift) {
    int& length = longest[text[text.size() - shift]];
    length = std::max(length, static_cast<int>(std::min(lengths[shift], limit)));
  }
  for (const TokenId& token : text) {
    const double excess = std::exchange(longest[token], -1) - settings.allowed_length;
    if (excess < 0 || breakers.LengthAt({&token, 1}) > 0) continue;
    const double penalty = settings.multiplier * std::exp(excess * std::log(settings.base));
    distribution.SetLogit(token, distribution.logit(token) - penalty);
  }
}

}  // namespace nextword
