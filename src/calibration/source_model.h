// An unquantized GGUF file, whose matrices stay on disk until they are asked for.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/status.h"
#include "calibration/linear_algebra.h"
#include "gguf/reader.h"
#include "model/config.h"
#include "model/weights.h"

namespace nextword {

// Fills the span from that offset of a file.
using ReadAt = std::function<void(uint64_t offset, std::span<uint8_t>)>;

class SourceModel final : private GgufSink {
 public:
  static absl::StatusOr<std::unique_ptr<SourceModel>> Open(ReadAt read, uint64_t file_size);

  const ModelConfig& config() const { return config_; }

  // Its norms and biases are whole. Its matrices have only their shapes, and serve as keys.
  const Weights& weights() const { return weights_; }

  const TensorInfo& TensorOf(const Matrix& matrix) const { return tensors_.at(&matrix); }
  Floats Read(const Matrix& matrix) const;

 private:
  explicit SourceModel(ReadAt read) : read_(std::move(read)) {}

  absl::Status OnHeader(const GgufHeader& header) override;

  ReadAt read_;
  ModelConfig config_;
  Weights weights_;
  std::map<const Matrix*, TensorInfo> tensors_;
};

}  // namespace nextword
