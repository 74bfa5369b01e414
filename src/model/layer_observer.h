#pragma once

#include <span>

namespace nextword {

// Sees inside the forward pass at one position. Calls of each kind come in rising order of layer and head, on
// the caller's thread. A span is valid only during its call.
class LayerObserver {
 public:
  virtual ~LayerObserver() = default;

  // One query head's weight on each position up to its own. They sum to 1, and are 0 outside a window.
  virtual void OnAttention(int layer, int head, std::span<const float> weights) = 0;

  // The logit lens (nostalgebraist, 2020): the layer's output through the final norm and the head. The last
  // layer's are the model's logits, bit for bit.
  virtual void OnLens(int layer, std::span<const float> logits) = 0;
};

}  // namespace nextword
