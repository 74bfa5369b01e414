// LFM2's gated short convolution: each channel sees its own last few inputs. The pages keep them for every
// position, so a sequence can go back to anywhere.
#include <algorithm>
#include <memory>

#include "kernels/convolution.h"
#include "kernels/vector_ops.h"
#include "model/mixer.h"
#include "model/tensor_table.h"

namespace nextword {
namespace {

// A row's inputs are three vectors: a gate before the convolution, a gate after it, and the signal.
class ConvolutionMixer final : public Mixer {
 public:
  ConvolutionMixer(const ModelConfig& config, Precision precision)
      : width_(config.width),
        tap_count_(config.tap_count),
        kept_{.size = config.width, .compact = precision == Precision::kFast} {}

  Sizes sizes() const override {
    return {.input_width = 3 * width_, .output_width = width_, .page_bytes = kPageTokens * kept_.bytes()};
  }

  void Remember(const MixerStep& step) override {
    step.ForEachRow([&](int row) {
      float* gated = step.inputs[row];
      MultiplyBy(gated, gated + (2 * width_), width_);
      kept_.Store(gated, KeptAt(step, row, 0));
    });
  }

  void Mix(const MixerStep& step) override {
    step.ForEachRow([&](int row) {
      float* out = step.outputs[row];
      ClearFloats(out, width_);
      for (int back = std::min(tap_count_ - 1, step.rows[row].position); back >= 0; --back)
        kept_.AddProducts(KeptAt(step, row, back), &step.weights.taps[(tap_count_ - 1 - back) * width_], out);
      MultiplyBy(out, step.inputs[row] + width_, width_);
    });
  }

 private:
  uint8_t* KeptAt(const MixerStep& step, int row, int back) const {
    const int position = step.rows[row].position - back;
    return step.layout.PartOf(*step.rows[row].sequence, position, step.layer) +
           (position % kPageTokens * kept_.bytes());
  }

  int width_;
  int tap_count_;
  KeptInputs kept_;
};

}  // namespace

void AddConvolutionTensors(const ModelConfig& config, TensorTable& table, LayerWeights& layer) {
  const int width = config.width;
  table.AddProjection("shortconv.in_proj", width, 3 * width, layer.mixer_inputs[0]);
  table.AddVector("shortconv.conv", ".weight", config.tap_count, layer.taps).rows = width;
  table.AddProjection("shortconv.out_proj", width, width, layer.mixer_out);
}

std::unique_ptr<Mixer> CreateConvolutionMixer(const ModelConfig& config, Precision precision) {
  return std::make_unique<ConvolutionMixer>(config, precision);
}

}  // namespace nextword
