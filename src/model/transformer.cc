#include "model/transformer.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/activation.h"
#include "kernels/norm.h"
#include "kernels/vector_ops.h"
#include "model/batch_rows.h"
#include "model/kv_cache.h"
#include "model/layer_observer.h"
#include "model/mixer.h"
#include "model/page_layout.h"
#include "model/snapshots.h"

namespace nextword {
namespace {

constexpr int kMaxLogitRows = 16;
constexpr int kMaxLogitFloats = 1 << 20;

void AddBias(const std::vector<float>& bias, float* x) { Add(x, bias.data(), static_cast<int>(bias.size())); }

// Lets idle threads fetch weights from one layer into the next, and from the head into the next pass.
void ChainMatrices(Weights& weights) {
  Matrix& head = weights.output.rows() > 0 ? weights.output : weights.token_embedding;
  Matrix* previous = &head;
  for (LayerWeights& layer : weights.layers) {
    previous->Precede(layer.down.weight);
    previous = &layer.down.weight;
  }
  previous->Precede(head);
}

class Transformer final : public LanguageModel {
 public:
  Transformer(const ModelConfig& config, Weights weights, Capacity capacity, Precision precision,
              Matmul matmul, ThreadPool& pool)
      : config_(config),
        weights_(std::move(weights)),
        context_length_(capacity.context_length),
        layout_(config, precision),
        // The extra page lets a sequence that fills the capacity copy a shared page before it writes.
        cache_(static_cast<size_t>(layout_.page_bytes()),
               (layout_.page_bytes() * (PagesFor(capacity.kv_tokens) + 1)) +
                   (layout_.state_bytes() * capacity.snapshots),
               pool),
        matmul_(std::move(matmul)),
        pool_(pool) {}

  absl::Status Prepare(Precision precision) {
    int input_width = 0;
    int output_width = 0;
    for (int layer = 0; layer < config_.layers; ++layer) {
      std::unique_ptr<Mixer>& mixer = mixers_[config_.mixers[layer]];
      if (mixer != nullptr) continue;
      mixer = CreateMixer(config_.mixers[layer], config_, precision);
      RETURN_IF_ERROR(mixer->Prepare(weights_));
      input_width = std::max(input_width, mixer->sizes().input_width);
      output_width = std::max(output_width, mixer->sizes().output_width);
    }

    const std::array<std::pair<RowBuffer*, int>, 6> widths = {{
        {&stream_, config_.width},
        {&branch_, config_.width},
        {&unmixed_, input_width},
        {&mixed_, output_width},
        {&hidden_, config_.hidden_width},
        {&gated_, config_.architecture.gated ? config_.hidden_width : 0},
    }};
    for (const auto& [buffer, width] : widths) RETURN_IF_ERROR(buffer->Allocate(kMaxBatchTokens, width));
    RETURN_IF_ERROR(lenses_.Allocate(logit_rows(), config_.width));
    return logits_.Allocate(logit_rows(), vocab_size());
  }

  int vocab_size() const override { return weights_.token_embedding.rows(); }
  int context_length() const override { return context_length_; }

  KvCache* kv_cache() override { return &cache_; }

  int RewindPoint(const Sequence& sequence, int length) const override {
    return layout_.state_bytes() > 0 ? LastSnapshotUpTo(sequence, length) : length;
  }

  bool Reserve(Sequence& sequence, int count) override {
    Rewind(sequence, sequence.size());
    const bool has_room =
        count <= context_length_ - sequence.size() && cache_.Reserve(sequence, count) &&
        ReserveSnapshots(cache_, static_cast<size_t>(layout_.state_bytes()), sequence, count);
    if (!has_room) Rewind(sequence, sequence.size());
    return has_room;
  }

  void Forward(std::span<const BatchEntry> batch) override { RunPass(batch, 0, config_.layers, nullptr); }

  // A stage is a layer, but the last layer has little to do, and joins the one before. A recurrent model has
  // just one stage: it would need a copy of its large state to throw away.
  int stage_count() const override { return layout_.state_bytes() > 0 ? 1 : std::max(config_.layers - 1, 1); }
  void ForwardStages(const BatchEntry& entry, int first, int end) override {
    RunPass({&entry, 1}, first, end < stage_count() ? end : config_.layers, nullptr);
  }

  void Observe(const BatchEntry& entry, LayerObserver& observer) override {
    RunPass({&entry, 1}, 0, config_.layers, &observer);
  }

 private:
  // With an observer, there is one row.
  void RunPass(std::span<const BatchEntry> batch, int first_layer, int end_layer, LayerObserver* observer) {
    if (first_layer == 0) StartPass(batch);
    for (int layer = first_layer; layer < end_layer && row_count_ > 0; ++layer) {
      RunLayer(layer, observer);
      if (observer != nullptr) ShowLens(layer, *observer);
    }
    if (end_layer < config_.layers) return;
    WriteLogits();
    for (const auto& [sequence, tokens, logits] : batch)
      LeaveSnapshot(*sequence, sequence->size() - static_cast<int>(tokens.size()));
  }

  void StartPass(std::span<const BatchEntry> batch) {
    ListRows(batch);
    ForEachRow([&](int row) { Embed(row); });
    for (const std::unique_ptr<Mixer>& mixer : mixers_) {
      if (mixer != nullptr) mixer->StartPass(std::span(rows_).first(row_count_), pool_);
    }
  }

  void ListRows(std::span<const BatchEntry> batch) {
    row_count_ = 0;
    for (const auto& [sequence, tokens, logits] : batch) {
      for (size_t i = 0; i < tokens.size(); ++i) {
        const size_t remaining = tokens.size() - i;
        float* row_logits = remaining <= logits.size() ? logits[logits.size() - remaining] : nullptr;
        rows_[row_count_++] = {.sequence = sequence, .position = sequence->size(), .logits = row_logits};
        sequence->tokens.push_back(tokens[i]);
      }
    }
  }

  void Embed(int row) {
    const int position = rows_[row].position;
    weights_.token_embedding.ReadRow(rows_[row].sequence->tokens[position], stream_[row]);
    Scale(stream_[row], config_.embedding_scale, config_.width);
    if (!config_.architecture.rope) {
      weights_.position_embedding.ReadRow(position, branch_[row]);
      Add(stream_[row], branch_[row], config_.width);
    }
  }

  void RunLayer(int index, LayerObserver* observer) {
    const LayerWeights& layer = weights_.layers[index];
    Mixer& mixer = *mixers_[config_.mixers[index]];
    MixerStep step = {.layer = index,
                      .weights = layer,
                      .layout = layout_,
                      .rows = std::span(rows_).first(row_count_),
                      .inputs = unmixed_,
                      .outputs = mixed_,
                      .pool = pool_,
                      .observer = observer};

    NormalizeStream(layer.mixer_norm);
    ProjectMixerInputs(layer);
    mixer.Remember(step);

    // Of the last layer, later tokens need only what its mixer remembers.
    if (index == config_.layers - 1) DropRowsWithoutLogits();
    if (row_count_ == 0) return;
    step.rows = step.rows.first(row_count_);
    mixed_.Narrow(layer.mixer_out.weight.columns());  // A projection's input has no gaps between its rows.
    mixer.Mix(step);

    if (config_.parallel_residual) ComputeHidden(layer);
    AddToStream(mixed_, layer.mixer_out, layer.mixer_post_norm);

    if (!config_.parallel_residual) ComputeHidden(layer);
    AddToStream(hidden_, layer.down, layer.feed_forward_post_norm);
  }

  // The first half of the feed-forward network. Each thread activates what it has multiplied.
  void ComputeHidden(const LayerWeights& layer) {
    NormalizeStream(layer.feed_forward_norm);
    const bool gated = config_.architecture.gated;
    const auto activate = [=, this, &layer](int row, int first, int count) {
      const auto biased = [&](const Projection& projection, RowBuffer& buffer) {
        if (!projection.bias.empty()) Add(buffer[row] + first, &projection.bias[first], count);
        return buffer[row] + first;
      };
      float* hidden = biased(gated ? layer.gate : layer.up, hidden_);
      Activate(config_.architecture.activation, hidden, count);
      if (gated) MultiplyBy(hidden, biased(layer.up, gated_), count);
    };
    const Matmul::Finish finish = activate;
    const std::array<Product, 2> products = {
        {{&layer.gate.weight, hidden_[0], hidden_.width()},
         {&layer.up.weight, gated ? gated_[0] : hidden_[0], hidden_.width()}}};
    matmul_.Multiply(std::span(products).last(gated ? 2 : 1), branch_[0], row_count_, &finish);
  }

  void DropRowsWithoutLogits() {
    int kept = 0;
    for (int row = 0; row < row_count_; ++row) {
      if (rows_[row].logits == nullptr) continue;
      if (kept != row) {
        rows_[kept] = rows_[row];
        stream_.MoveRow(row, kept);
        unmixed_.MoveRow(row, kept);
      }
      ++kept;
    }
    row_count_ = kept;
  }

  // Dividing the head's input is cheaper than dividing its logits.
  void PrepareForHead(const float* stream, float* out) const {
    Normalize(weights_.output_norm, stream, out);
    Scale(out, 1 / config_.logit_divisor, config_.width);
  }

  void WriteLogits() {
    ForEachRow([&](int row) { PrepareForHead(stream_[row], branch_[row]); });
    for (int first = 0; first < row_count_; first += logit_rows()) {
      // Several rows share one pass over the head, but must then be copied to their places.
      const int count = std::min(logit_rows(), row_count_ - first);
      float* out = count == 1 ? rows_[first].logits : logits_[0];
      matmul_.Multiply({{.matrix = &weights_.head(), .out = out, .out_stride = vocab_size()}}, branch_[first],
                       count);
      if (count == 1) continue;
      pool_.ParallelFor(count, [&](int begin, int end, int /*thread*/) {
        for (int i = begin; i < end; ++i) CopyFloats(logits_[i], vocab_size(), rows_[first + i].logits);
      });
    }
  }

  // Layers wait for each other, so that several share one pass over the head.
  void ShowLens(int layer, LayerObserver& observer) {
    const int last = layer % logit_rows();
    PrepareForHead(stream_[0], lenses_[last]);
    if (last + 1 < logit_rows() && layer + 1 < config_.layers) return;
    matmul_.Multiply({{.matrix = &weights_.head(), .out = logits_[0], .out_stride = vocab_size()}},
                     lenses_[0], last + 1);
    for (int i = 0; i <= last; ++i) observer.OnLens(layer - last + i, {logits_[i], logits_[i + 1]});
  }

  // Applies the mixer's projections that the model has. They write side by side.
  void ProjectMixerInputs(const LayerWeights& layer) {
    std::array<Product, std::tuple_size_v<decltype(layer.mixer_inputs)>> products{};
    size_t count = 0;
    int column = 0;
    for (const Projection& projection : layer.mixer_inputs) {
      if (projection.weight.rows() == 0) continue;
      products[count++] = {&projection.weight, unmixed_[0] + column, unmixed_.width()};
      column += projection.weight.rows();
    }
    matmul_.Multiply(std::span(products).first(count), branch_[0], row_count_);

    column = 0;
    for (const Projection& projection : layer.mixer_inputs) {
      if (!projection.bias.empty())
        ForEachRow([&](int row) { AddBias(projection.bias, unmixed_[row] + column); });
      column += projection.weight.rows();
    }
  }

  void Normalize(const Norm& norm, const float* x, float* out) const {
    const auto kernel = config_.architecture.layer_norm ? LayerNorm : RmsNorm;
    kernel(x, norm.weight.data(), static_cast<int>(norm.weight.size()), config_.norm_epsilon, out);
    AddBias(norm.bias, out);
  }

  void NormalizeStream(const Norm& norm) {
    ForEachRow([&](int row) { Normalize(norm, stream_[row], branch_[row]); });
  }

  // Each thread adds what it has multiplied, unless a norm must first see the whole row.
  void AddToStream(RowBuffer& input, const Projection& projection, const Norm& post_norm) {
    const bool post_norms = config_.architecture.post_norms;
    const auto add = [&](int row, int first, int count) {
      AddScaled(stream_[row] + first, branch_[row] + first, config_.residual_scale, count);
    };
    const auto finish_part = [&](int row, int first, int count) {
      if (!projection.bias.empty()) Add(branch_[row] + first, &projection.bias[first], count);
      if (!post_norms) add(row, first, count);
    };
    const Matmul::Finish finish = finish_part;
    const Product product = {&projection.weight, branch_[0], branch_.width()};
    matmul_.Multiply({&product, 1}, input[0], row_count_, &finish);
    if (!post_norms) return;
    ForEachRow([&](int row) {
      Normalize(post_norm, branch_[row], branch_[row]);
      add(row, 0, config_.width);
    });
  }

  void ForEachRow(absl::FunctionRef<void(int row)> work) { nextword::ForEachRow(pool_, row_count_, work); }

  int logit_rows() const { return std::clamp(kMaxLogitFloats / vocab_size(), 1, kMaxLogitRows); }

  ModelConfig config_;
  Weights weights_;
  int context_length_;
  PageLayout layout_;
  KvCache cache_;
  Matmul matmul_;
  ThreadPool& pool_;
  std::array<std::unique_ptr<Mixer>, kMixerKinds> mixers_;  // Null for kinds that no layer has.

  std::array<BatchRow, kMaxBatchTokens> rows_{};
  int row_count_ = 0;
  RowBuffer stream_;   // The residual stream.
  RowBuffer branch_;   // What goes into the mixer or the feed-forward network, then what comes out.
  RowBuffer unmixed_;  // A mixer's inputs, such as queries, keys and values.
  RowBuffer mixed_;    // Its outputs.
  RowBuffer hidden_;   // The feed-forward network's activations.
  RowBuffer gated_;    // What they multiply.
  RowBuffer lenses_;   // For an observer: layers' outputs on their way to the head.
  RowBuffer logits_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<LanguageModel>> CreateTransformer(const ModelConfig& config, Weights weights,
                                                                 Capacity capacity, Precision precision,
                                                                 ThreadPool& pool) {
  if (std::ranges::any_of(weights.rope_stretches, [](float stretch) { return stretch <= 0; })) {
    return BadModel("The tensor rope_freqs.weight holds a factor that is not positive.");
  }
  ChainMatrices(weights);
  int max_columns = std::max(config.width, config.hidden_width);
  for (const LayerWeights& layer : weights.layers)
    max_columns = std::max(max_columns, layer.mixer_out.weight.columns());
  ASSIGN_OR_RETURN(Matmul matmul, Matmul::Create(pool, precision, max_columns, kMaxBatchTokens));
  auto model =
      std::make_unique<Transformer>(config, std::move(weights), capacity, precision, std::move(matmul), pool);
  RETURN_IF_ERROR(model->Prepare(precision));
  return model;
}

}  // namespace nextword
