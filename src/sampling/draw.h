// The one random step: a number in [0, 1) picks the token whose range of that line covers it.
#pragma once

#include <cstdint>
#include <vector>

#include "sampling/distribution.h"
#include "sampling/trace.h"

namespace nextword {

// The draw for a text of `position` tokens. It depends on nothing else, so a rewound or forked text replays,
// and batching and speculation cannot change it. It is output number `position`, from 0, of SplitMix64.
// Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators", 2014.
double DrawAt(uint32_t seed, uint64_t position);

// How often each token is picked by the draws for `count` positions from `position` on, likeliest first.
std::vector<TokenCount> CountDraws(Distribution& distribution, uint32_t seed, uint64_t position, int count);

}  // namespace nextword
