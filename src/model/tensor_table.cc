#include "model/tensor_table.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "model/mixer.h"

namespace nextword {
namespace {

absl::Status Allocate(LayerWeights& layer, int threads) {
  std::vector<Matrix::Group> groups;
  for (const auto& projections : GroupsOf(layer)) {
    Matrix::Group& group = groups.emplace_back();
    for (Projection* projection : projections) group.push_back(&projection->weight);
  }
  return Matrix::Allocate(groups, threads);
}

}  // namespace

absl::Status TensorSlot::Fill(const TensorInfo& tensor, int first_row, std::span<const uint8_t> bytes,
                              ThreadPool* pool) const {
  const auto set_rows = [&](Matrix& target, int first) {
    const absl::Status status = target.SetRows(first, bytes, pool);
    return status.ok() ? status : BadModel("The tensor ", name, " is damaged. ", status.message());
  };
  const int threads = pool != nullptr ? pool->size() : 1;
  if (layer != nullptr) {
    RETURN_IF_ERROR(Allocate(*layer, threads));
  } else if (matrix != nullptr) {
    RETURN_IF_ERROR(Matrix::Allocate({{matrix}}, threads));
  }
  if (matrix != nullptr) return set_rows(*matrix, first_row);

  // A vector passes through a matrix, which reads every type and refuses NaN.
  const auto count = static_cast<int>(bytes.size() / tensor.row_bytes());
  ASSIGN_OR_RETURN(Matrix floats, Matrix::Create(tensor.type, count, columns));
  RETURN_IF_ERROR(set_rows(floats, 0));
  vector->resize(static_cast<size_t>(rows) * columns);
  std::vector<float> values(columns);
  for (int row = 0; row < count; ++row) {
    floats.ReadRow(row, values.data());
    for (int column = 0; column < columns; ++column)
      (*vector)[(column * rows) + first_row + row] = values[column];
  }
  return absl::OkStatus();
}

TensorTable::TensorTable(const ModelConfig& config, int token_count, Weights& weights)
    : architecture_(config.architecture), token_count_(token_count) {
  AddMatrix("token_embd", config.width, kRowPerToken, weights.token_embedding);
  AddMatrix("output", config.width, kRowPerToken, weights.output).required = false;
  AddNorm(architecture_.output_norm, config.width, weights.output_norm);
  if (architecture_.rope) {
    AddVector("rope_freqs", ".weight", config.rope_size / 2, weights.rope_stretches).required = false;
  } else {
    AddMatrix("position_embd", config.width, config.trained_context, weights.position_embedding);
  }
  weights.layers = std::vector<LayerWeights>(config.layers);
  for (int i = 0; i < config.layers; ++i) {
    prefix_ = absl::StrCat("blk.", i, ".");
    layer_ = &weights.layers[i];
    AddLayer(config, config.mixers[i], *layer_);
  }
  for (int i = 0; i < config.spare_layers; ++i)
    spare_prefixes_.push_back(absl::StrCat("blk.", config.layers + i, "."));
}

void TensorTable::AddLayer(const ModelConfig& config, MixerKind mixer, LayerWeights& layer) {
  const int width = config.width;
  AddNorm("attn_norm", width, layer.mixer_norm);
  AddMixerTensors(mixer, config, *this, layer);

  AddNorm(architecture_.feed_forward_norm, width, layer.feed_forward_norm);
  if (architecture_.gated) AddProjection("ffn_gate", width, config.hidden_width, layer.gate);
  AddProjection("ffn_up", width, config.hidden_width, layer.up);
  AddProjection("ffn_down", config.hidden_width, width, layer.down);
  if (architecture_.post_norms) {
    AddNorm("post_attention_norm", width, layer.mixer_post_norm);
    AddNorm("post_ffw_norm", width, layer.feed_forward_post_norm);
  }
}

void TensorTable::AddProjection(const char* name, int columns, int rows, Projection& projection) {
  AddMatrix(name, columns, rows, projection.weight);
  AddVector(name, ".bias", rows, projection.bias).required = architecture_.needs_biases;
}

void TensorTable::AddNorm(const char* name, int size, Norm& norm) {
  AddVector(name, ".weight", size, norm.weight);
  if (architecture_.needs_biases) AddVector(name, ".bias", size, norm.bias);
}

TensorSlot& TensorTable::AddMatrix(const char* name, int columns, int rows, Matrix& matrix) {
  return slots_.emplace_back(TensorSlot{.name = absl::StrCat(prefix_, name, ".weight"),
                                        .columns = columns,
                                        .rows = rows,
                                        .matrix = &matrix,
                                        .layer = layer_});
}

TensorSlot& TensorTable::AddVector(const char* name, const char* suffix, int size,
                                   std::vector<float>& vector) {
  return slots_.emplace_back(
      TensorSlot{.name = absl::StrCat(prefix_, name, suffix), .columns = size, .vector = &vector});
}

absl::StatusOr<const TensorSlot*> TensorTable::Claim(const TensorInfo& tensor) {
  for (const std::string& prefix : spare_prefixes_) {
    if (tensor.name.starts_with(prefix)) return nullptr;
  }
  const auto slot = std::ranges::find(slots_, tensor.name, &TensorSlot::name);
  if (slot == slots_.end()) {
    return BadModel("The tensor ", tensor.name, " has no place in the ", architecture_.name,
                    " model that the file describes.");
  }
  if (std::exchange(slot->claimed, true)) return BadModel("The tensor ", tensor.name, " appears twice.");
  RETURN_IF_ERROR(CheckShape(*slot, tensor));
  if (slot->matrix != nullptr) {
    ASSIGN_OR_RETURN(*slot->matrix,
                     Matrix::Describe(tensor.type, static_cast<int>(tensor.rows()), slot->columns));
  }
  bytes_ +=
      slot->matrix != nullptr ? slot->matrix->bytes() : uint64_t{sizeof(float)} * slot->columns * slot->rows;
  return &*slot;
}

absl::Status TensorTable::CheckShape(const TensorSlot& slot, const TensorInfo& tensor) {
  if (slot.rows == kRowPerToken && vocab_size_ == 0) {
    // There may be spare rows, which no token uses.
    vocab_size_ =
        static_cast<int>(std::min<int64_t>(std::max<int64_t>(tensor.rows(), token_count_), kMaxVocabulary));
  }
  const int rows = slot.rows == kRowPerToken ? vocab_size_ : slot.rows;
  if (tensor.columns() == slot.columns && tensor.shape[1] == rows && tensor.rows() == rows)
    return absl::OkStatus();
  return BadModel("The tensor ", tensor.name, " has ", tensor.rows(), " rows of ", tensor.columns(),
                  ", but the model's settings call for a plain matrix with ", rows, " rows of ", slot.columns,
                  ".");
}

absl::Status TensorTable::CheckComplete() const {
  for (const TensorSlot& slot : slots_) {
    if (slot.required && !slot.claimed) return BadModel("The tensor ", slot.name, " is missing.");
  }
  return absl::OkStatus();
}

}  // namespace nextword
