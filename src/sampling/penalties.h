// Stages that change the logits of particular tokens. Token ids must be within the distribution.
#pragma once

#include <span>

#include "base/token.h"
#include "sampling/distribution.h"
#include "sampling/options.h"

namespace nextword {

// Adds to the logits of the given tokens, as in OpenAI's API.
void LogitBias(Distribution& distribution, std::span<const TokenBias> biases);

// For each token in the text, divides a positive logit by the penalty and multiplies a negative one.
// Keskar et al., "CTRL: A Conditional Transformer Language Model for Controllable Generation", 2019.
void RepetitionPenalty(Distribution& distribution, double penalty, std::span<const TokenId> text);

// Subtracts the penalty once for each time that a token was generated, as in OpenAI's API.
void FrequencyPenalty(Distribution& distribution, double penalty, std::span<const TokenId> generated);

// Subtracts the penalty once from each token that was generated at all, as in OpenAI's API.
void PresencePenalty(Distribution& distribution, double penalty, std::span<const TokenId> generated);

// Cuts every token that would complete an n-gram that the text already holds. A size of 0 cuts none.
// Paulus et al., "A Deep Reinforced Model for Abstractive Summarization", 2017.
void NoRepeatNgram(Distribution& distribution, int size, std::span<const TokenId> text);

}  // namespace nextword
