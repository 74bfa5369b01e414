#pragma once

#include "sampling/distribution.h"

namespace nextword {

// Divides the logits by the temperature: below 1 sharpens the distribution, and above 1 flattens it. At 0
// only the top token is left, which is greedy decoding.
// Ackley, Hinton and Sejnowski, "A Learning Algorithm for Boltzmann Machines", 1985.
void Temperature(Distribution& distribution, double temperature);

}  // namespace nextword
