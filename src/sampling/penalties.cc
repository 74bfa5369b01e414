#include "sampling/penalties.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace nextword {
namespace {

// Sets the logit of each distinct token to penalize(logit, how often the token occurs).
template <typename Penalize>
void PenalizeEach(Distribution& distribution, std::span<const TokenId> tokens, Penalize penalize) {
  std::vector<int> counts(distribution.size());
  for (const TokenId token : tokens) ++counts[token];
  for (const TokenId token : tokens) {
    const int count = std::exchange(counts[token], 0);
    if (count > 0) distribution.SetLogit(token, penalize(distribution.logit(token), count));
  }
}

}  // namespace

void LogitBias(Distribution& distribution, std::span<const TokenBias> biases) {
  for (const auto& [token, bias] : biases) {
    if (bias == kCut) {
      distribution.Cut(token);
    } else {
      distribution.SetLogit(token, distribution.logit(token) + bias);
    }
  }
}

void RepetitionPenalty(Distribution& distribution, double penalty, std::span<const TokenId> text) {
  PenalizeEach(distribution, text,
               [=](double logit, int /*count*/) { return logit > 0 ? logit / penalty : logit * penalty; });
}

void FrequencyPenalty(Distribution& distribution, double penalty, std::span<const TokenId> generated) {
  PenalizeEach(distribution, generated, [=](double logit, int count) { return logit - (count * penalty); });
}

void PresencePenalty(Distribution& distribution, double penalty, std::span<const TokenId> generated) {
  PenalizeEach(distribution, generated, [=](double logit, int /*count*/) { return logit - penalty; });
}

void NoRepeatNgram(Distribution& distribution, int size, std::span<const TokenId> text) {
  if (size == 0 || size > std::ssize(text)) return;
  const std::span<const TokenId> ending = text.last(size - 1);
  for (size_t start = 0; start + size <= text.size(); ++start) {
    const std::span<const TokenId> ngram = text.subspan(start, size);
    if (std::ranges::equal(ngram.first(size - 1), ending)) distribution.Cut(ngram.back());
  }
}

}  // namespace nextword
