#pragma once

#include "sampling/distribution.h"
#include "sampling/options.h"

namespace nextword {

// "Don't repeat yourself", as llama.cpp defines it. If the text's last n tokens have stood earlier, the token
// that followed them there loses multiplier * base ^ (n - allowed_length) of its logit, for n of at least
// allowed_length. No repeat reaches back across a breaker, and a token that holds one loses nothing.
void Dry(Distribution& distribution, const DrySettings& settings, const History& history);

}  // namespace nextword
