#include "sampling/truncation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace nextword {
namespace {

// Logits are float32, so chances of 0.34 and 0.18 may add up to a shade under 0.52. This much still counts.
constexpr double kTolerance = 1e-6;

// Where a running total counts as having reached p.
double Reaching(double p) { return std::max(p - kTolerance, 0.0); }

// The top token stays, whatever the threshold.
void CutLogitsBelow(Distribution& distribution, double threshold) {
  if (threshold - kTolerance > distribution.top_logit()) {
    TopK(distribution, 1);
    return;
  }
  const auto lowest = static_cast<float>(threshold - kTolerance);
  distribution.Transform([=](F32x4 logits) { return Select(logits < lowest, Splat(kCut), logits); });
}

}  // namespace

void TopK(Distribution& distribution, int k) {
  if (k == 0 || k >= distribution.size()) return;
  distribution.CutAfter(distribution.Likeliest(k).back());
}

void TopNSigma(Distribution& distribution, double n) {
  if (n == 0) return;
  const double top = distribution.top_logit();
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (const float logit : distribution.padded_logits()) {
    if (logit == kCut) continue;
    const double gap = top - logit;
    count += 1;
    sum += gap;
    squares += gap * gap;
  }
  const double mean = sum / count;
  const double deviation = std::sqrt(std::max((squares / count) - (mean * mean), 0.0));
  CutLogitsBelow(distribution, std::max<double>(top - (n * deviation), std::numeric_limits<float>::lowest()));
}

void TopP(Distribution& distribution, double p) {
  if (p == 1) return;
  // Going down the tokens from the likeliest, this is the one that brings the running total to p.
  const Ranked last = distribution.TokenAt(Reaching(p));
  distribution.CutAfter(last);
}

void ConformalTopP(Distribution& distribution, std::span<const ConformalBin> bins) {
  const double entropy = distribution.EntropyInBits();
  while (bins.size() > 1 && entropy > bins.front().max_entropy) bins = bins.subspan(1);
  TopP(distribution, bins.front().top_p);
}

void MinP(Distribution& distribution, double p) {
  // A ratio of chances is a difference of logits.
  CutLogitsBelow(distribution, distribution.top_logit() + std::log(p));
}

void Typical(Distribution& distribution, double p) {
  if (p == 1) return;
  // A token with this logit would be exactly as surprising as the model expects to be.
  const auto typical_logit = static_cast<float>(distribution.LogSumExp() - distribution.Entropy());
  const std::span<const float> logits = distribution.padded_logits();
  std::vector<float> nearness(logits.begin(), logits.end());
  for (float& value : nearness) value = -std::abs(value - typical_logit);
  distribution.CutAfter(distribution.TokenAt(Reaching(p), nearness), nearness);
}

void EpsilonCutoff(Distribution& distribution, double epsilon) {
  CutLogitsBelow(distribution, distribution.LogSumExp() + std::log(epsilon));
}

void EtaCutoff(Distribution& distribution, double epsilon) {
  const double eta = std::min(epsilon, std::sqrt(epsilon) * std::exp(-distribution.Entropy()));
  EpsilonCutoff(distribution, eta);
}

}  // namespace nextword
