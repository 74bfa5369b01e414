// A model's weights. Those that it lacks are empty.
#pragma once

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
  Norm attention_norm;
  Projection query;  // If the three are fused, this makes keys and values too.
  Projection key;
  Projection value;
  Norm query_norm;
  Norm key_norm;
  Projection attention_out;
  Norm attention_post_norm;

  Norm feed_forward_norm;
  Projection gate;
  Projection up;
  Projection down;
  Norm feed_forward_post_norm;

  // Gives the matrices their memory, in the order in which a forward pass reads them.
  absl::Status Allocate(int threads) {
    return Matrix::Allocate({{&query.weight, &key.weight, &value.weight},
                             {&attention_out.weight},
                             {&gate.weight, &up.weight},
                             {&down.weight}},
                            threads);
  }
};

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
