// Attention: each position looks at the keys and values of all before it, which lie in the pages.
#include <memory>
#include <span>
#include <vector>

#include "base/aligned_buffer.h"
#include "kernels/attention.h"
#include "kernels/norm.h"
#include "kernels/rope.h"
#include "kernels/vector_ops.h"
#include "model/batch_attention.h"
#include "model/language_model.h"
#include "model/mixer.h"
#include "model/tensor_table.h"

namespace nextword {
namespace {

constexpr int kMaxSharedChunks = 256;

int GateWidth(const ModelConfig& config) {
  return config.architecture.gated_attention ? config.query_width() : 0;
}

// A row's inputs are its queries, keys and values. With gated attention, each query is followed by its gate.
class AttentionMixer final : public Mixer {
 public:
  AttentionMixer(const ModelConfig& config, Precision precision)
      : config_(config), blocks_(config, precision) {}

  Sizes sizes() const override {
    return {.input_width = gates_start() + gate_width(),
            .output_width = config_.query_width(),
            .page_bytes = blocks_.bytes()};
  }

  absl::Status Prepare(const Weights& weights) override {
    for (const bool has_window : {false, true}) {
      if (const auto rope = config_.RopeOf(has_window, weights.rope_stretches)) ropes_.push_back(*rope);
    }
    ASSIGN_OR_RETURN(partials_, AlignedBuffer<PartialAttention>::Create(kMaxSharedChunks));
    return turns_.Allocate(kMaxBatchTokens, static_cast<int>(ropes_.size()) * config_.head_size);
  }

  void StartPass(std::span<const BatchRow> rows, ThreadPool& pool) override {
    ForEachRow(pool, static_cast<int>(rows.size()), [&](int row) {
      for (size_t i = 0; i < ropes_.size(); ++i)
        ropes_[i].ComputeTurn(rows[row].position, turns_[row] + (i * config_.head_size));
    });
  }

  void Remember(const MixerStep& step) override {
    step.ForEachRow([&](int row) {
      if (gate_width() > 0) SetGatesAside(step.inputs[row]);
      PrepareHeads(step, row);
    });
  }

  void Mix(const MixerStep& step) override {
    const BatchAttention attention = {.config = config_,
                                      .layout = step.layout,
                                      .blocks = blocks_,
                                      .layer = step.layer,
                                      .rows = step.rows,
                                      .queries = step.inputs,
                                      .out = step.outputs};
    attention.Run(step.pool, partials_.span());
    if (step.observer != nullptr) attention.Show(*step.observer);
    if (gate_width() > 0) step.ForEachRow([&](int row) { ApplyGates(step.inputs[row], step.outputs[row]); });
  }

 private:
  int gate_width() const { return GateWidth(config_); }
  int gates_start() const { return config_.qkv_width() + gate_width(); }

  // Moves the gates behind all that the projections wrote, and closes the gaps.
  void SetGatesAside(float* inputs) const {
    const int size = config_.head_size;
    for (int at = 0; at < gate_width(); at += size) {
      CopyFloats(inputs + (2 * at) + size, size, inputs + gates_start() + at);
      CopyFloats(inputs + (2 * at), size, inputs + at);
    }
    CopyFloats(inputs + (2 * gate_width()), 2 * config_.kv_width(), inputs + gate_width());
  }

  void ApplyGates(const float* inputs, float* outputs) const {
    for (int i = 0; i < gate_width(); i += 4)
      Store(outputs + i, Load(outputs + i) / (1.0F + Exp(-Load(inputs + gates_start() + i))));
  }

  // Normalizes and rotates a row's queries and keys, and puts its keys and values in the cache.
  void PrepareHeads(const MixerStep& step, int row) {
    const int size = config_.head_size;
    const int rope = config_.windowed[step.layer] ? 1 : 0;
    for (int i = 0; i < config_.heads + config_.kv_heads; ++i) {
      float* head = step.inputs[row] + (i * size);
      if (config_.architecture.head_norms) {
        const Norm& norm = i < config_.heads ? step.weights.query_norm : step.weights.key_norm;
        RmsNorm(head, norm.weight.data(), size, config_.norm_epsilon, head);
      }
      if (!ropes_.empty()) ropes_[rope].Rotate(turns_[row] + (rope * size), head);
    }
    const int position = step.rows[row].position;
    uint8_t* part = step.layout.PartOf(*step.rows[row].sequence, position, step.layer);
    for (int i = 0; i < config_.kv_heads; ++i) {
      const float* key = step.inputs[row] + config_.query_width() + (i * size);
      blocks_.format().store(key, key + config_.kv_width(), size, position % kPageTokens,
                             blocks_.Block(part, i));
    }
  }

  const ModelConfig& config_;
  KvBlocks blocks_;
  std::vector<Rope> ropes_;  // For layers that see everything, then for those with a window.
  RowBuffer turns_;          // Each RoPE's turn for the row's position.
  AlignedBuffer<PartialAttention> partials_;
};

}  // namespace

void AddAttentionTensors(const ModelConfig& config, TensorTable& table, LayerWeights& layer) {
  const int width = config.width;
  if (config.architecture.fused_qkv) {
    table.AddProjection("attn_qkv", width, config.qkv_width(), layer.mixer_inputs[0]);
  } else {
    table.AddProjection("attn_q", width, config.query_width() + GateWidth(config), layer.mixer_inputs[0]);
    table.AddProjection("attn_k", width, config.kv_width(), layer.mixer_inputs[1]);
    table.AddProjection("attn_v", width, config.kv_width(), layer.mixer_inputs[2]);
  }
  if (config.architecture.head_norms) {
    table.AddNorm("attn_q_norm", config.head_size, layer.query_norm);
    table.AddNorm("attn_k_norm", config.head_size, layer.key_norm);
  }
  table.AddProjection("attn_output", config.query_width(), width, layer.mixer_out);
}

std::unique_ptr<Mixer> CreateAttentionMixer(const ModelConfig& config, Precision precision) {
  return std::make_unique<AttentionMixer>(config, precision);
}

}  // namespace nextword
