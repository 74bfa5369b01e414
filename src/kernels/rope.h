// Rotary position embedding: each pair of a head's dimensions turns by an angle that grows with the position.
// Su et al., 2021.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nextword {

enum class RopePairs : uint8_t {
  kAdjacent,  // dimension 2i with 2i + 1
  kHalves,    // dimension i with i + head_size / 2
};

class Rope {
 public:
  // Pair i turns by base^(-2i / head_size) per position, divided by `stretch` and, if there are any, by
  // `pair_stretches[i]`. `head_size` is a multiple of 8.
  Rope(RopePairs pairs, int head_size, float base, float stretch, std::span<const float> pair_stretches);

  // Writes head_size floats: the cosines of the pairs' angles, then their sines.
  void ComputeTurn(int position, float* turn) const;

  void Rotate(const float* turn, float* head) const;

 private:
  RopePairs pairs_;
  std::vector<float> frequencies_;
};

}  // namespace nextword
