// Rotary position embedding: each pair of a head's dimensions turns by an angle that grows with the position.
// Su et al., 2021.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nextword {

enum class RopePairs : uint8_t {
  kAdjacent,  // dimension 2i with 2i + 1
  kHalves,    // dimension i with i + size / 2
};

class Rope {
 public:
  // Turns the first `size` dimensions of a head, an even number. Pair i turns by base^(-2i / size) per
  // position, divided by `stretch` and, if there are any, by `pair_stretches[i]`.
  Rope(RopePairs pairs, int size, float base, float stretch, std::span<const float> pair_stretches);

  // Writes `size` floats: the cosines of the pairs' angles, then their sines.
  void ComputeTurn(int position, float* turn) const;

  void Rotate(const float* turn, float* head) const;

 private:
  RopePairs pairs_;
  std::vector<float> frequencies_;
};

}  // namespace nextword
