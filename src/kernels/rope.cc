#include "kernels/rope.h"

#include <cmath>
#include <cstddef>
#include <numbers>

#include "base/simd.h"

namespace nextword {
namespace {

struct UnitVector {
  double cos;
  double sin;
};

// As exact as a float can show. The C library's versions bring 4 KB of tables for angles that never occur.
UnitVector AtAngle(double angle) {
  constexpr double kTurn = 2 * std::numbers::pi;
  constexpr int kHalvings = 4;
  // So small an angle needs few terms of the Taylor series.
  const double x = (angle - (std::rint(angle / kTurn) * kTurn)) / (1 << kHalvings);
  double cos = 1;
  double sin = 1;
  for (int n = 10; n > 0; n -= 2) {
    cos = 1 - (cos * x * x / (n * (n - 1)));
    sin = 1 - (sin * x * x / (n * (n + 1)));
  }
  UnitVector vector = {.cos = cos, .sin = sin * x};
  for (int i = 0; i < kHalvings; ++i) {
    vector = {.cos = 1 - (2 * vector.sin * vector.sin), .sin = 2 * vector.sin * vector.cos};
  }
  return vector;
}

}  // namespace

// Frequencies and angles are rounded to float32 where transformers rounds them. More precise angles would
// drift from those that the model was trained with.
Rope::Rope(RopePairs pairs, int size, float base, float stretch, std::span<const float> pair_stretches)
    : pairs_(pairs), frequencies_(size / 2) {
  for (size_t i = 0; i < frequencies_.size(); ++i) {
    const float exponent = static_cast<float>(2 * i) / static_cast<float>(size);
    frequencies_[i] = 1 / static_cast<float>(std::exp(exponent * std::log(double{base}))) / stretch;
    if (!pair_stretches.empty()) frequencies_[i] /= pair_stretches[i];
  }
}

void Rope::ComputeTurn(int position, float* turn) const {
  const size_t half = frequencies_.size();
  for (size_t i = 0; i < half; ++i) {
    const auto [cos, sin] = AtAngle(static_cast<float>(position) * frequencies_[i]);
    turn[i] = static_cast<float>(cos);
    turn[half + i] = static_cast<float>(sin);
  }
}

void Rope::Rotate(const float* turn, float* head) const {
  const size_t half = frequencies_.size();
  const bool adjacent = pairs_ == RopePairs::kAdjacent;
  size_t i = 0;
  for (; i + 4 <= half; i += 4) {
    float* first = adjacent ? head + (2 * i) : head + i;
    float* second = adjacent ? first + 4 : first + half;
    const F32x4 a = Load(first);
    const F32x4 b = Load(second);
    const F32x4 x = adjacent ? __builtin_shufflevector(a, b, 0, 2, 4, 6) : a;
    const F32x4 y = adjacent ? __builtin_shufflevector(a, b, 1, 3, 5, 7) : b;

    const F32x4 cos = Load(turn + i);
    const F32x4 sin = Load(turn + half + i);
    const F32x4 new_x = (x * cos) - (y * sin);
    const F32x4 new_y = (y * cos) + (x * sin);

    Store(first, adjacent ? __builtin_shufflevector(new_x, new_y, 0, 4, 1, 5) : new_x);
    Store(second, adjacent ? __builtin_shufflevector(new_x, new_y, 2, 6, 3, 7) : new_y);
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < half; ++i) {
    float* first = adjacent ? head + (2 * i) : head + i;
    float* second = adjacent ? first + 1 : first + half;
    const float x = *first;
    *first = (x * turn[i]) - (*second * turn[half + i]);
    *second = (*second * turn[i]) + (x * turn[half + i]);
  }
}

}  // namespace nextword
