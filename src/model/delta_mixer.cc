// Qwen3.5's gated delta rule, after a short convolution. A layer's state is the convolution's last inputs and
// a matrix for each value head. That is too much for every position, so it lies in snapshots.
#include <cmath>
#include <memory>

#include "kernels/activation.h"
#include "kernels/convolution.h"
#include "kernels/delta_rule.h"
#include "kernels/norm.h"
#include "kernels/vector_ops.h"
#include "model/mixer.h"
#include "model/tensor_table.h"

namespace nextword {
namespace {

int ValueWidth(const ModelConfig& config) { return config.delta_value_heads * config.delta_head_size; }

// The queries, keys and values.
int Channels(const ModelConfig& config) {
  return (2 * config.delta_key_heads * config.delta_head_size) + ValueWidth(config);
}

void ScaleToLength(float* x, int size, float length) {
  constexpr float kEpsilon = 1e-6F;
  Scale(x, length / std::sqrt(Dot(x, x, size) + kEpsilon), size);
}

// `rate` is negative.
float DecayOf(double input, double rate) {
  const double softplus = input > 20 ? input : std::log(1 + std::exp(input));
  // Less than this keeps nothing that counts, and would lead to slow subnormal floats.
  constexpr double kLowestPower = -30;
  return rate * softplus < kLowestPower ? 0 : static_cast<float>(std::exp(rate * softplus));
}

// A row's inputs are its queries, keys and values, which are the convolution's channels; a gate for each
// value; and for each value head, a strength and then a decay. Value head i uses key head i % key_heads.
class DeltaMixer final : public Mixer {
 public:
  explicit DeltaMixer(const ModelConfig& config)
      : config_(config),
        size_(config.delta_head_size),
        key_heads_(config.delta_key_heads),
        value_heads_(config.delta_value_heads),
        value_width_(ValueWidth(config)),
        channels_(Channels(config)) {}

  Sizes sizes() const override {
    return {.input_width = channels_ + value_width_ + (2 * value_heads_),
            .output_width = value_width_,
            .state_bytes = sizeof(float) * (history_size() + (value_width_ * size_))};
  }

  // A thread takes a head through all the rows, while its state stays in that core's cache.
  void Remember(const MixerStep& step) override {
    step.pool.ParallelFor(key_heads_, [&](int begin, int end, int /*thread*/) {
      for (int head = begin; head < end; ++head) {
        for (int row = 0; row < std::ssize(step.rows); ++row) Advance(step, row, head);
      }
    });
  }

  void Mix(const MixerStep& step) override {
    step.ForEachRow([&](int row) {
      float* gates = step.inputs[row] + channels_;
      const float* answers = gates - value_width_;
      float* out = step.outputs[row];
      for (int i = 0; i < value_width_; i += size_)
        RmsNorm(answers + i, step.weights.answer_norm.weight.data(), size_, config_.norm_epsilon, out + i);
      Activate(Activation::kSilu, gates, value_width_);
      MultiplyBy(out, gates, value_width_);
    });
  }

 private:
  int history_size() const { return (config_.tap_count - 1) * channels_; }

  // Takes one key head and its value heads past a row, and leaves their answers in place of the values.
  void Advance(const MixerStep& step, int row, int key_head) const {
    const auto& [sequence, position, logits] = step.rows[row];
    const float* before = step.layout.StateOf(*sequence, position, step.layer);
    float* after = step.layout.StateOf(*sequence, position + 1, step.layer);
    float* inputs = step.inputs[row];
    const auto convolved = [&](int head) {
      const int first = head * size_;
      const SlidingConvolution convolution = {&step.weights.taps[first], config_.tap_count, channels_};
      convolution.Step(before + first, after + first, size_, inputs + first);
      Activate(Activation::kSilu, inputs + first, size_);
      return inputs + first;
    };

    float* query = convolved(key_head);
    float* key = convolved(key_heads_ + key_head);
    ScaleToLength(query, size_, 1 / std::sqrt(static_cast<float>(size_)));
    ScaleToLength(key, size_, 1);
    const float* strengths = inputs + channels_ + value_width_;
    const float* decays = strengths + value_heads_;
    for (int head = key_head; head < value_heads_; head += key_heads_) {
      const DeltaStep delta = {
          .size = size_,
          .query = query,
          .key = key,
          .decay = DecayOf(decays[head] + step.weights.decay_biases[head], step.weights.decay_rates[head]),
          .strength = static_cast<float>(1 / (1 + std::exp(-double{strengths[head]})))};
      const int matrix = history_size() + (head * size_ * size_);
      delta.Run(before + matrix, after + matrix, convolved((2 * key_heads_) + head));
    }
  }

  const ModelConfig& config_;
  int size_;
  int key_heads_;
  int value_heads_;
  int value_width_;
  int channels_;
};

}  // namespace

void AddDeltaTensors(const ModelConfig& config, TensorTable& table, LayerWeights& layer) {
  const int value_heads = config.delta_value_heads;
  const int width = config.width;
  table.AddProjection("attn_qkv", width, Channels(config), layer.mixer_inputs[0]);
  table.AddProjection("attn_gate", width, ValueWidth(config), layer.mixer_inputs[1]);
  table.AddProjection("ssm_beta", width, value_heads, layer.mixer_inputs[2]);
  table.AddProjection("ssm_alpha", width, value_heads, layer.mixer_inputs[3]);
  table.AddVector("ssm_conv1d", ".weight", config.tap_count, layer.taps).rows = Channels(config);
  table.AddVector("ssm_dt", ".bias", value_heads, layer.decay_biases);
  table.AddVector("ssm_a", "", value_heads, layer.decay_rates);
  table.AddNorm("ssm_norm", config.delta_head_size, layer.answer_norm);
  table.AddProjection("ssm_out", ValueWidth(config), width, layer.mixer_out);
}

std::unique_ptr<Mixer> CreateDeltaMixer(const ModelConfig& config, Precision /*precision*/) {
  return std::make_unique<DeltaMixer>(config);
}

}  // namespace nextword
