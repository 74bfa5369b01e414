// Times the sampler on one row of 49,152 logits, and prints microseconds as JSON.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "sampling/draw.h"
#include "sampling/sampler.h"

namespace nextword {
namespace {

constexpr int kVocabSize = 49152;
constexpr double kTopP = 0.9;
constexpr int kRounds = 101;

// The chance of the token at each rank falls as rank ^ -exponent, and ids are shuffled.
std::vector<float> ZipfLogits(double exponent) {
  std::vector<float> logits;
  for (int rank = 1; rank <= kVocabSize; ++rank)
    logits.push_back(static_cast<float>(-exponent * std::log(rank)));
  std::ranges::shuffle(logits, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
  return logits;
}

// The textbook way. It shares the sampler's vectorised softmax, so only the selection differs.
TokenId TopPBySorting(Distribution& distribution, std::span<const float> logits, double draw) {
  distribution.Reset(logits).IgnoreError();
  std::vector<Ranked> order(logits.size());
  for (TokenId id = 0; id < kVocabSize; ++id) order[id] = {logits[id], id};
  std::sort(order.begin(), order.end());

  const double wanted = (kTopP - 1e-6) * distribution.total_mass();
  double nucleus = 0;
  for (auto token = order.begin(); nucleus <= wanted; ++token) nucleus += distribution.mass(token->id);
  auto chosen = order.begin();
  for (double total = 0; (total += distribution.mass(chosen->id)) <= draw * nucleus;) ++chosen;
  return chosen->id;
}

class Timings {
 public:
  template <typename Work>
  auto Time(Work work) {
    const auto start = std::chrono::steady_clock::now();
    auto result = work();
    times_.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
    return result;
  }

  double Median() {
    std::ranges::sort(times_);
    return times_[times_.size() / 2];
  }

 private:
  std::vector<double> times_;
};

// False if the two ways ever choose different tokens.
bool Measure(const char* shape, double exponent) {
  const std::vector<float> logits = ZipfLogits(exponent);
  Sampler sampler;
  Distribution distribution;
  Timings sorting, top_p, greedy, describing;
  for (uint32_t seed = 0; seed < kRounds; ++seed) {
    const TokenId expected =
        sorting.Time([&] { return TopPBySorting(distribution, logits, DrawAt(seed, 0)); });
    const TokenId chosen = top_p.Time(
        [&] { return *sampler.Sample(logits, {.settings = {{"topP", kTopP}}, .seed = seed}, {}); });
    greedy.Time([&] { return *sampler.Sample(logits, {.settings = {{"temperature", 0}}}, {}); });
    describing.Time([&] { return *sampler.Describe(logits, chosen); });
    if (chosen != expected) return false;
  }
  const int kept = sampler.Inspect(logits, {.settings = {{"topP", kTopP}}}, {})->stages.back().kept;
  std::printf(R"({"shape":"%s","kept":%d,"sort":%.0f,"topP":%.0f,"greedy":%.0f,"describe":%.0f})"
              "\n",
              shape, kept, sorting.Median(), top_p.Median(), greedy.Median(), describing.Median());
  return true;
}

}  // namespace
}  // namespace nextword

int main() {
  using nextword::Measure;
  return Measure("peaked", 2) && Measure("open", 1.3) && Measure("flat", 0.5) ? 0 : 1;
}
