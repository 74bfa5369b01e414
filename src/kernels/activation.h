// The non-linear step of a feed-forward network.
#pragma once

#include <cstdint>

namespace nextword {

enum class Activation : uint8_t {
  kSilu,       // x * sigmoid(x). Elfwing, Uchibe and Doya, 2017.
  kGelu,       // The tanh form. Hendrycks and Gimpel, 2016.
  kExactGelu,  // x times the normal distribution's share below x.
};

// `size` is a multiple of 4.
void Activate(Activation activation, float* x, int size);

}  // namespace nextword
