#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace nextword {

// Seeded random numbers that are the same with every standard library.
class Noise {
 public:
  explicit Noise(uint64_t seed) : state_(seed) {}

  // From 0 to limit - 1.
  int Below(int limit) {
    state_ = (state_ * 6364136223846793005U) + 1442695040888963407U;
    return static_cast<int>((state_ >> 33) % limit);
  }

  // Spread evenly from -amplitude to amplitude.
  std::vector<float> Floats(size_t count, float amplitude) {
    std::vector<float> values(count);
    for (float& value : values) value = amplitude * ((static_cast<float>(Below(1 << 24)) / (1 << 23)) - 1);
    return values;
  }

 private:
  uint64_t state_;
};

}  // namespace nextword
