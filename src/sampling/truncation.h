// Stages that cut unlikely tokens. Each keeps at least one, and what it keeps is rescaled to sum to 1.
#pragma once

#include <span>

#include "sampling/distribution.h"
#include "sampling/options.h"

namespace nextword {

// Keeps the k likeliest tokens. A k of 0 keeps all.
// Fan, Lewis and Dauphin, "Hierarchical Neural Story Generation", 2018.
void TopK(Distribution& distribution, int k);

// Cuts the tokens whose logit is more than n standard deviations of the logits below the top one. Temperature
// scales both alike, so it does not change what is kept. An n of 0 keeps all.
// Tang et al., "Top-nσ: Not All Logits Are You Need", 2024.
void TopNSigma(Distribution& distribution, double n);

// Keeps the nucleus: the fewest top tokens whose total chance reaches p.
// Holtzman et al., "The Curious Case of Neural Text Degeneration", 2020.
void TopP(Distribution& distribution, double p);

// Top-p with the p of the first bin whose max_entropy is not exceeded, or else of the last.
// Ravfogel, Goldberg and Goldberger, "Conformal Nucleus Sampling", 2023.
void ConformalTopP(Distribution& distribution, std::span<const ConformalBin> bins);

// Cuts the tokens whose chance is below p times the top token's.
// Nguyen et al., "Turning Up the Heat: Min-p Sampling for Creative and Coherent LLM Outputs", 2024.
void MinP(Distribution& distribution, double p);

// Ranks tokens by how near their surprise is to the entropy, and keeps the fewest whose total reaches p.
// It can cut the top token. Meister et al., "Locally Typical Sampling", 2023.
void Typical(Distribution& distribution, double p);

// Cuts the tokens whose chance is below epsilon.
// Hewitt, Manning and Liang, "Truncation Sampling as Language Model Desmoothing", 2022.
void EpsilonCutoff(Distribution& distribution, double epsilon);

// The same, with a threshold that falls as the entropy rises. From the same paper.
void EtaCutoff(Distribution& distribution, double epsilon);

}  // namespace nextword
