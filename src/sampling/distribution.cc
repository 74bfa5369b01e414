#include "sampling/distribution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "kernels/quick_exp.h"

namespace nextword {
namespace {

constexpr float kMaxFloat = std::numeric_limits<float>::max();
constexpr I32x4 kLanes = {0, 1, 2, 3};
constexpr size_t kPartTokens = 2048;

// Adds up floats in double precision.
class Total {
 public:
  [[gnu::always_inline]] void Add(F32x4 x) {
    low_ += __builtin_convertvector(__builtin_shufflevector(x, x, 0, 1), F64x2);
    high_ += __builtin_convertvector(__builtin_shufflevector(x, x, 2, 3), F64x2);
  }
  double value() const { return (low_[0] + low_[1]) + (high_[0] + high_[1]); }

 private:
  using F64x2 = double __attribute__((vector_size(16)));

  F64x2 low_{};
  F64x2 high_{};
};

[[gnu::always_inline]] void FillBlock(float* block, F32x4 value) {
#pragma unroll
  for (int i = 0; i < kBlock; i += 4) Store(block + i, value);
}

// Which of the four tokens from `first_id` on rank no later than `last`.
[[gnu::always_inline]] I32x4 RankUpTo(Ranked last, F32x4 keys, size_t first_id) {
  const I32x4 ids = kLanes + static_cast<int32_t>(first_id);
  return (keys > last.key) | ((keys == last.key) & (ids <= last.id));
}

}  // namespace

double Distribution::Sweep(absl::FunctionRef<double(Part)> pass) {
  const auto run = [&](size_t begin, size_t end, int /*thread*/) {
    for (size_t part = begin; part < end; ++part) {
      sums_[part] = pass({logits_.data(), masses_.data(), peaks_.data(), part * kPartTokens,
                          std::min((part + 1) * kPartTokens, logits_.size())});
    }
  };
  if (pool_ != nullptr) {
    pool_->ParallelFor(static_cast<int>(sums_.size()), run);
  } else {
    run(0, sums_.size(), 0);
  }
  return std::accumulate(sums_.begin(), sums_.end(), 0.0);
}

absl::Status Distribution::Reset(std::span<const float> logits) {
  size_ = static_cast<int>(logits.size());
  peaks_.resize((logits.size() + kBlock - 1) / kBlock);
  logits_.resize(peaks_.size() * kBlock);
  masses_.resize(logits_.size());
  sums_.resize((logits.size() + kPartTokens - 1) / kPartTokens);
  Changed();

  const size_t whole = logits.size() / kBlock * kBlock;
  for (size_t i = whole; i < logits_.size(); ++i) logits_[i] = i < logits.size() ? logits[i] : kCut;
  const double invalid_parts = Sweep([&](Part part) {
    const float* const given = logits.data();
    const size_t given_end = whole;
    const F32x4 limit = LoopConstant(kMaxFloat);
    I32x4 valid = Splat(-1);
    for (size_t block = part.begin; block < part.end; block += kBlock) {
      const float* from = (block < given_end ? given : part.logits) + block;
      part.peak(block) = Peak(BlockMax(from));
#pragma unroll
      for (size_t i = 0; i < kBlock; i += 4) {
        const F32x4 four = Load(from + i);
        valid &= four <= limit;
        Store(&part.logits[block + i], four);
      }
    }
    return AnyTrue(~valid) ? 1.0 : 0.0;
  });
  if (invalid_parts > 0) return InvalidArgument("logits must not hold NaN or +Infinity");
  if (empty()) return InvalidArgument("logits must hold at least one finite number");
  return absl::OkStatus();
}

int Distribution::CountKept() const {
  return static_cast<int>(std::ssize(logits_) - std::ranges::count(logits_, kCut));
}

float Distribution::top_logit() {
  if (!top_logit_) top_logit_ = MaxKey(peaks_);
  return *top_logit_;
}

// Softmax, but for the division: a token's mass is exp(logit - top logit), so nothing overflows.
//
// Each mass is rounded to a multiple of a tiny step (2^-37 for 49,152 tokens), chosen so that any sum of them
// is exact in a double. Then the order of summation cannot matter, and a histogram agrees with a full sort.
void Distribution::Weigh() {
  if (total_mass_) return;
  const float highest = top_logit();
  // The step is the last bit of this float: 2^-23 of it.
  const float coarse = static_cast<float>(std::bit_ceil(logits_.size())) * 0x1p-30F;
  // From this far below the top, a mass is well under half a step.
  const auto too_far = static_cast<float>(-std::log(coarse * 0x1p-25));
  total_mass_ = Sweep([&](Part part) {
    const F32x4 top = Splat(highest);
    const F32x4 rounder = Splat(coarse);
    const F32x4 zero = LoopConstant(0.0F);
    const QuickExp exp;
    Total total;
    for (size_t block = part.begin; block < part.end; block += kBlock) {
      if (highest - part.peak(block) > too_far) {
        if (part.peak(block) != kCut) FillBlock(&part.masses[block], zero);
        continue;
      }
#pragma unroll
      for (size_t i = 0; i < kBlock; i += 4) {
        const F32x4 mass = (exp.OfNegative(Load(&part.logits[block + i]) - top) + rounder) - rounder;
        Store(&part.masses[block + i], mass);
        total.Add(mass);
      }
    }
    return total.value();
  });
}

float Distribution::mass(TokenId token) {
  Weigh();
  return logits_[token] == kCut ? 0 : masses_[token];
}

double Distribution::total_mass() {
  Weigh();
  return total_mass_.value_or(0);
}

double Distribution::LogSumExp() { return top_logit() + std::log(total_mass()); }

double Distribution::Logprob(TokenId token) {
  return (double{logits_[token]} - top_logit()) - std::log(total_mass());
}

double Distribution::Probability(TokenId token) {
  return std::exp(double{logits_[token]} - top_logit()) / total_mass();
}

// H = -sum of p log p, where -log p = (top logit - logit) + log(total mass).
double Distribution::Entropy() {
  if (entropy_) return *entropy_;
  const double total = total_mass();
  const float highest = top_logit();
  const double weighted_gaps = Sweep([&](Part part) {
    const F32x4 top = Splat(highest);
    const F32x4 widest_gap = LoopConstant(kMaxFloat);  // keeps a cut token from adding 0 times infinity
    Total gaps;
    for (size_t block = part.begin; block < part.end; block += kBlock) {
      if (part.peak(block) == kCut) continue;
      F32x4 sum{};
#pragma unroll
      for (size_t i = 0; i < kBlock; i += 4)
        sum += Load(&part.masses[block + i]) * Min(top - Load(&part.logits[block + i]), widest_gap);
      gaps.Add(sum);
    }
    return gaps.value();
  });
  return entropy_.emplace((weighted_gaps / total) + std::log(total));
}

double Distribution::EntropyInBits() { return Entropy() / std::numbers::ln2; }

Distribution::Standing Distribution::StandingOf(TokenId token) {
  if (logits_[token] == kCut) {
    const auto later = std::count(logits_.begin() + token + 1, logits_.begin() + size_, kCut);
    return {.rank = size_ - 1 - static_cast<int>(later), .cumulative = 1};
  }
  const double total = total_mass();
  const Ranked last{logits_[token], token};
  I32x4 count{};
  Total mass;
  const std::span<const float> peaks = peaks_;
  for (size_t block = 0; block < peaks.size() * kBlock; block += kBlock) {
    if (peaks[block / kBlock] < last.key) continue;
    for (size_t i = block; i < block + kBlock; i += 4) {
      const I32x4 included = RankUpTo(last, Load(&logits_[i]), i);
      count -= included;  // a lane that holds is -1
      mass.Add(Select(included, Load(&masses_[i]), F32x4{}));
    }
  }
  return {.rank = Sum(count) - 1, .cumulative = mass.value() / total};
}

double Distribution::ShareKeptBy(const Distribution& later) {
  const double total = total_mass();
  Total kept;
  for (size_t block = 0; block < logits_.size(); block += kBlock) {
    if (peaks_[block / kBlock] == kCut) continue;
    for (size_t i = block; i < block + kBlock; i += 4)
      kept.Add(Select(Load(&later.logits_[i]) > kCut, Load(&masses_[i]), F32x4{}));
  }
  return kept.value() / total;
}

Ranked Distribution::TokenAt(double point) {
  const double total = total_mass();
  return FirstExceeding({logits_, peaks_}, masses_, point * total, top_logit());
}

Ranked Distribution::TokenAt(double point, std::span<const float> keys) {
  const double total = total_mass();
  const std::vector<float> peaks = PeaksOf(keys);
  return FirstExceeding({keys, peaks}, masses_, point * total, MaxKey(peaks));
}

void Distribution::SetLogit(TokenId token, double logit) {
  if (logits_[token] != kCut)
    Put(token, static_cast<float>(std::clamp<double>(logit, -kMaxFloat, kMaxFloat)));
}

void Distribution::Normalize() {
  const float top = top_logit();
  const auto log_total = static_cast<float>(std::log(total_mass()));
  Transform([=](F32x4 logits) { return (logits - top) - log_total; });
}

void Distribution::KeepOnly(std::span<const uint32_t> mask) {
  constexpr I32x4 kLaneBits = {1, 2, 4, 8};
  const F32x4 cut = LoopConstant(kCut);
  Rewrite([=](F32x4 logits, size_t id) {
    return Select((kLaneBits & static_cast<int32_t>(mask[id / 32] >> (id % 32))) != 0, logits, cut);
  });
}

void Distribution::Restore(TokenId token) { Put(token, 0); }

void Distribution::Cut(TokenId token) { Put(token, kCut); }

void Distribution::Put(TokenId token, float logit) {
  logits_[token] = logit;
  const size_t block = token / kBlock;
  peaks_[block] = Peak(BlockMax(&logits_[block * kBlock]));
  Changed();
}

void Distribution::CutAfter(Ranked last, std::span<const float> keys) {
  // A cut by logit spares the top token. Masses are relative to it, so they need no second exp.
  const bool by_logit = keys.data() == logits_.data();
  const bool masses_hold = total_mass_ && by_logit;
  const double mass_left = Sweep([&](Part part) {
    const F32x4 cut = LoopConstant(kCut);
    Total total;
    for (size_t block = part.begin; block < part.end; block += kBlock) {
      if (part.peak(block) == kCut) continue;
      if (by_logit && part.peak(block) < last.key) {
        FillBlock(&part.logits[block], cut);
        part.peak(block) = kCut;
        continue;
      }
      for (size_t i = block; i < block + kBlock; i += 4) {
        const I32x4 kept = RankUpTo(last, Load(&keys[i]), i);
        Store(&part.logits[i], Select(kept, Load(&part.logits[i]), cut));
        const F32x4 mass = Select(kept, Load(&part.masses[i]), F32x4{});
        Store(&part.masses[i], mass);
        total.Add(mass);
      }
      part.peak(block) = Peak(BlockMax(&part.logits[block]));
    }
    return total.value();
  });
  if (masses_hold) {
    total_mass_ = mass_left;
    entropy_.reset();
  } else {
    Changed();
  }
}

void Distribution::Changed() {
  top_logit_.reset();
  total_mass_.reset();
  entropy_.reset();
}

}  // namespace nextword
