#include "model/recording_curve.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "model/recording_writer.h"

namespace nextword {
namespace {

constexpr int kMaxDrop = 1 << 30;  // in steps
constexpr int kOrderedRanks = 16;  // rounding never makes these tie, so greedy decoding takes the same token

// Where a cut keeps few tokens, one more or less is a large error. So the first ranks are rounded less.
double StepsPerNat(int rank, int detail) { return (rank < 64 ? 65536.0 : 4096.0) * detail; }

// The rank to keep after `rank`. The last is always kept, and after it comes `size`.
int NextKept(int rank, int size, int detail) {
  // Logits scatter about the curve less and less, so gaps may grow with the square of the rank, until the
  // curve's bend limits them. It bends again at the very end.
  const int64_t gap = std::min({int64_t{rank} * rank / 8192, int64_t{rank} / 16, int64_t{size - rank} / 4});
  return rank + std::max(static_cast<int>(gap) / detail, 1);
}

// How far the logits between two ranks lie above the straight line that joins them, in all.
double Bulge(std::span<const float> sorted, int from, int to) {
  const double sum = std::accumulate(&sorted[from], &sorted[to], double{sorted[to]});
  return sum - ((double{sorted[from]} + sorted[to]) * (to - from + 1) / 2);
}

// Lines through points on a bent curve all err to one side, which adds up in the tail's mass. So each point
// moves by the mean error of its two lines, but never halfway to a neighbour, as it might beside a cliff.
double Fitted(std::span<const float> sorted, int previous, int rank, int next) {
  const double logit = sorted[rank];
  if (next == std::ssize(sorted)) return logit;
  const double error = (Bulge(sorted, previous, rank) + Bulge(sorted, rank, next)) / (next - previous);
  const double most = std::min(sorted[previous] - logit, logit - sorted[next]) / 2;
  return logit + std::clamp(error, -most, most);
}

}  // namespace

std::vector<uint8_t> LogitCurve::Encode(std::span<const float> sorted, int detail) {
  const int size = static_cast<int>(sorted.size());
  std::vector<uint8_t> bytes;
  AppendNumber(detail, bytes);
  AppendNumber(size, bytes);
  for (const uint8_t byte : std::bit_cast<std::array<uint8_t, 4>>(sorted[0])) bytes.push_back(byte);
  double played = sorted[0];
  for (int previous = 0, rank = 1; rank < size;) {
    const int next = NextKept(rank, size, detail);
    const double steps = (played - Fitted(sorted, previous, rank, next)) * StepsPerNat(rank, detail);
    const auto drop =
        static_cast<int>(std::clamp<double>(steps + 0.5, rank < kOrderedRanks ? 1 : 0, kMaxDrop));
    AppendNumber(drop, bytes);
    played -= drop / StepsPerNat(rank, detail);
    previous = std::exchange(rank, next);
  }
  return bytes;
}

LogitCurve::LogitCurve(RecordingReader& reader, int max_size)
    : detail_(reader.Next(1, kMaxDetail)), size_(reader.Next(1, max_size)) {
  double logit = reader.NextFloat();
  for (int rank = 0; rank < size_ && reader.ok(); rank = NextKept(rank, size_, detail_)) {
    if (rank > 0) logit -= reader.Next(0, kMaxDrop) / StepsPerNat(rank, detail_);
    kept_.push_back(static_cast<float>(logit));
  }
}

void LogitCurve::Expand(float* logits) const {
  int rank = 0;
  for (size_t i = 0; i + 1 < kept_.size(); ++i) {
    const int gap = NextKept(rank, size_, detail_) - rank;
    const double slope = (double{kept_[i + 1]} - kept_[i]) / gap;
    for (int j = 0; j < gap; ++j) logits[rank++] = static_cast<float>(kept_[i] + (slope * j));
  }
  logits[rank] = kept_.back();
}

}  // namespace nextword
