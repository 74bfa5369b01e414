// One layer over whole passages, forwards and backwards. The runtime's pass takes a few tokens through all
// the layers; calibration must take all the tokens through one matrix, and then decide on the next.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "calibration/linear_algebra.h"
#include "calibration/mixer_pass.h"
#include "calibration/passages.h"
#include "calibration/source_model.h"

namespace nextword {

// In the order of GroupsOf. A group's outputs are stacked in one vector.
enum Group : uint8_t { kMixerInputs, kMixerOut, kGateAndUp, kDown };

template <typename T>
using PerGroup = std::array<T, 4>;

constexpr bool WritesToStream(Group group) { return group == kMixerOut || group == kDown; }

std::vector<const Projection*> ProjectionsOf(const LayerWeights& layer, Group group);

// A group's matrices, side by side.
Floats ReadGroup(const SourceModel& model, int layer, Group group);

// The residual stream before the first layer. `embedding_of` gives a token's row of the embedding.
Floats Embed(const SourceModel& model, Passages passages, absl::FunctionRef<Vector(TokenId)> embedding_of);

// What the head multiplies.
Floats HeadInput(const SourceModel& model, Floats stream);

class LayerPass {
 public:
  // Multiplies `input` by a group's matrices, without their biases. `stream` is the residual stream so far.
  using Project = absl::FunctionRef<absl::StatusOr<Floats>(Group, const Floats& input, const Floats& stream)>;

  // Turns the gradients of a group's outputs into those of its input.
  using ProjectBack = absl::FunctionRef<absl::StatusOr<Floats>(Group, const Floats& gradients)>;

  // What Backward needs to know of Forward.
  struct Tape {
    PerGroup<Floats> streams;
    PerGroup<Floats> inputs;
    PerGroup<Floats> outputs;
  };

  LayerPass(const SourceModel& model, int layer, Passages passages, ThreadPool& pool);

  absl::Status Forward(Floats& stream, Project project, Tape* tape = nullptr) const;

  // Turns the gradients of the stream after the layer into those of the stream before it.
  absl::Status Backward(const Tape& tape, Floats& gradients, ProjectBack project_back) const;

 private:
  Floats Normalized(const Norm& norm, Floats vectors) const;
  Floats NormalizedBack(const Norm& norm, const Floats& inputs, Floats gradients) const;
  Floats Activated(const Floats& gate_and_up) const;
  Floats ActivatedBack(const Floats& gate_and_up, const Floats& gradients) const;

  const ModelConfig& config_;
  const LayerWeights& weights_;
  ThreadPool& pool_;
  std::unique_ptr<MixerPass> mixer_;
};

}  // namespace nextword
