// The part of a layer that lets positions see each other. The forward pass normalizes the stream, applies the
// layer's `mixer_inputs`, has the mixer work on what they give, and applies `mixer_out` to the result.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "kernels/matmul.h"
#include "model/batch_rows.h"
#include "model/config.h"
#include "model/layer_observer.h"
#include "model/page_layout.h"
#include "model/weights.h"

namespace nextword {

class TensorTable;

// One layer's turn in a pass.
struct MixerStep {
  int layer;
  const LayerWeights& weights;
  const PageLayout& layout;
  std::span<const BatchRow> rows;
  RowBuffer& inputs;  // What the projections gave, side by side. The mixer may overwrite it.
  RowBuffer& outputs;
  ThreadPool& pool;
  LayerObserver* observer;  // With one, there is one row.

  void ForEachRow(absl::FunctionRef<void(int row)> work) const {
    nextword::ForEachRow(pool, static_cast<int>(rows.size()), work);
  }
};

// One mixer serves all the layers of its kind.
class Mixer {
 public:
  struct Sizes {
    int input_width;
    int output_width;
    uint64_t page_bytes = 0;   // what a layer keeps for a page's positions
    uint64_t state_bytes = 0;  // what it keeps in a snapshot
  };

  virtual ~Mixer() = default;

  // This needs no weights, and no call of Prepare.
  virtual Sizes sizes() const = 0;

  // Once, before the first pass.
  virtual absl::Status Prepare(const Weights& /*weights*/) { return absl::OkStatus(); }

  // Before a pass's first layer.
  virtual void StartPass(std::span<const BatchRow> /*rows*/, ThreadPool& /*pool*/) {}

  // Keeps what later positions will need of the rows.
  virtual void Remember(const MixerStep& step) = 0;

  // Writes the outputs. In the last layer, it gets only the rows whose logits are asked for, each with its
  // inputs as Remember left them.
  virtual void Mix(const MixerStep& step) = 0;
};

// `config` must outlive the mixer.
std::unique_ptr<Mixer> CreateMixer(MixerKind kind, const ModelConfig& config, Precision precision);

// Names a layer's tensors. It is no member of Mixer, so that the converter can ask without linking any
// kernel.
void AddMixerTensors(MixerKind kind, const ModelConfig& config, TensorTable& table, LayerWeights& layer);

// Each is in the file of its name.
void AddAttentionTensors(const ModelConfig& config, TensorTable& table, LayerWeights& layer);
void AddConvolutionTensors(const ModelConfig& config, TensorTable& table, LayerWeights& layer);
void AddDeltaTensors(const ModelConfig& config, TensorTable& table, LayerWeights& layer);
std::unique_ptr<Mixer> CreateAttentionMixer(const ModelConfig& config, Precision precision);
std::unique_ptr<Mixer> CreateConvolutionMixer(const ModelConfig& config, Precision precision);
std::unique_ptr<Mixer> CreateDeltaMixer(const ModelConfig& config, Precision precision);

}  // namespace nextword
