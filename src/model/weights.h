// A model's weights. Those that it lacks are empty.
#pragma once

#include <array>
#include <vector>

#include "kernels/matrix.h"

namespace nextword {

struct Projection {
  Matrix weight;
  std::vector<float> bias;
};

struct Norm {
  std::vector<float> weight;
  std::vector<float> bias;
};

struct LayerWeights {
  Norm mixer_norm;
  std::array<Projection, 4> mixer_inputs;  // as many as the mixer needs
  Projection mixer_out;
  Norm mixer_post_norm;

  // Of attention.
  Norm query_norm;
  Norm key_norm;

  // Of a short convolution: [tap][channel], with the tap for the token's own input last.
  std::vector<float> taps;

  // Of the delta rule.
  std::vector<float> decay_biases;
  std::vector<float> decay_rates;
  Norm answer_norm;

  Norm feed_forward_norm;
  Projection gate;
  Projection up;
  Projection down;
  Norm feed_forward_post_norm;
};

// A layer's projections in the order of a forward pass, grouped by the input that they share.
auto GroupsOf(auto& layer) {
  auto& [first, second, third, fourth] = layer.mixer_inputs;
  return std::array<std::vector<decltype(&layer.up)>, 4>{
      {{&first, &second, &third, &fourth}, {&layer.mixer_out}, {&layer.gate, &layer.up}, {&layer.down}}};
}

struct Weights {
  Matrix token_embedding;
  Matrix position_embedding;
  std::vector<float> rope_stretches;
  std::vector<LayerWeights> layers;
  Norm output_norm;
  Matrix output;

  const Matrix& head() const { return output.rows() > 0 ? output : token_embedding; }
};

}  // namespace nextword
