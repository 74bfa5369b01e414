// The tensors that a model's config calls for, and where each goes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "gguf/header.h"
#include "model/config.h"
#include "model/weights.h"

namespace nextword {

inline constexpr int kRowPerToken = 0;  // Stands for a number of rows that only the tensor can tell.

struct TensorSlot {
  std::string name;
  int columns = 0;
  int rows = 1;
  bool required = true;
  Matrix* matrix = nullptr;              // One of these two is set.
  std::vector<float>* vector = nullptr;  // It holds several rows column by column.
  LayerWeights* layer = nullptr;         // Set for a layer's matrices, which share a buffer.
  bool claimed = false;

  // Takes the next rows of the tensor that claimed this slot. Its memory, or its layer's, is taken only
  // once they arrive, so a header alone cannot cause a large allocation.
  absl::Status Fill(const TensorInfo& tensor, int first_row, std::span<const uint8_t> bytes,
                    ThreadPool* pool = nullptr) const;
};

class TensorTable {
 public:
  // The slots point into `weights`, which must stay where it is.
  TensorTable(const ModelConfig& config, int token_count, Weights& weights);

  // Fails if the model has no such tensor, has it already, or needs it in another shape. Null for a
  // tensor of a spare layer.
  absl::StatusOr<const TensorSlot*> Claim(const TensorInfo& tensor);

  // Fails if a required tensor has not been claimed.
  absl::Status CheckComplete() const;

  std::span<const TensorSlot> slots() const { return slots_; }

  // The memory that the claimed tensors will take.
  uint64_t bytes() const { return bytes_; }

  // For a mixer, while the constructor has it list a layer's tensors.
  void AddProjection(const char* name, int columns, int rows, Projection& projection);
  void AddNorm(const char* name, int size, Norm& norm);
  TensorSlot& AddVector(const char* name, const char* suffix, int size, std::vector<float>& vector);

 private:
  void AddLayer(const ModelConfig& config, MixerKind mixer, LayerWeights& layer);
  TensorSlot& AddMatrix(const char* name, int columns, int rows, Matrix& matrix);
  absl::Status CheckShape(const TensorSlot& slot, const TensorInfo& tensor);

  Architecture architecture_;
  int token_count_;
  int vocab_size_ = 0;  // Known from the first tensor that has a row for each token.
  uint64_t bytes_ = 0;

  // Of the slots being added.
  std::string prefix_;
  LayerWeights* layer_ = nullptr;

  std::vector<TensorSlot> slots_;
  std::vector<std::string> spare_prefixes_;
};

}  // namespace nextword
