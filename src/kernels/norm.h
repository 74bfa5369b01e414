// Normalizes a vector and scales it by learned weights. `size` is a multiple of 4, and `out` may be `x`.
#pragma once

namespace nextword {

// x / sqrt(mean(x^2) + epsilon) * weight. Zhang and Sennrich, 2019.
void RmsNorm(const float* x, const float* weight, int size, float epsilon, float* out);

// The same, of x - mean(x). Ba, Kiros and Hinton, 2016.
void LayerNorm(const float* x, const float* weight, int size, float epsilon, float* out);

}  // namespace nextword
