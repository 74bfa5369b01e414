#include "calibration/source_model.h"

#include <algorithm>
#include <utility>

#include "base/half.h"
#include "base/simd.h"
#include "calibration/feasibility.h"
#include "model/tensor_table.h"

namespace nextword {
namespace {

constexpr uint64_t kChunkBytes = 1 << 20;

float Widen(WeightType type, const uint8_t* bytes) {
  if (type == WeightType::kF32) return LoadAs<float>(bytes);
  const auto bits = LoadAs<uint16_t>(bytes);
  return type == WeightType::kF16 ? HalfToFloat(bits) : Bfloat16ToFloat(bits);
}

}  // namespace

absl::StatusOr<std::unique_ptr<SourceModel>> SourceModel::Open(ReadAt read, uint64_t file_size) {
  std::unique_ptr<SourceModel> model(new SourceModel(std::move(read)));
  GgufReader reader(*model, {.file_size = file_size});
  std::vector<uint8_t> chunk;
  for (uint64_t offset = 0; offset < file_size && model->tensors_.empty(); offset += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, file_size - offset));
    model->read_(offset, chunk);
    RETURN_IF_ERROR(reader.Feed(chunk));
  }
  if (model->tensors_.empty()) RETURN_IF_ERROR(reader.Finish());
  return model;
}

absl::Status SourceModel::OnHeader(const GgufHeader& header) {
  ASSIGN_OR_RETURN(config_, ReadConfig(header.metadata));
  RETURN_IF_ERROR(CheckHasBackwardPass(config_));
  TensorTable table(config_, /*token_count=*/1, weights_);
  for (const TensorInfo& tensor : header.tensors) {
    if (InfoOf(tensor.type).block_values != 1)
      return Unsupported("The tensor ", tensor.name, " is quantized already.");
    ASSIGN_OR_RETURN(const TensorSlot* slot, table.Claim(tensor));
    if (slot == nullptr) continue;
    if (slot->matrix != nullptr) {
      tensors_[slot->matrix] = tensor;
    } else {
      std::vector<uint8_t> bytes(tensor.bytes);
      read_(tensor.offset, bytes);
      RETURN_IF_ERROR(slot->Fill(tensor, 0, bytes));
    }
  }
  return table.CheckComplete();
}

Floats SourceModel::Read(const Matrix& matrix) const {
  Floats floats(matrix.columns(), matrix.rows());
  float* out = floats.data();
  const TensorInfo& tensor = TensorOf(matrix);
  const size_t step = InfoOf(tensor.type).block_bytes;
  std::vector<uint8_t> chunk;
  for (uint64_t done = 0; done < tensor.bytes; done += kChunkBytes) {
    chunk.resize(std::min(kChunkBytes, tensor.bytes - done));
    read_(tensor.offset + done, chunk);
    for (size_t i = 0; i < chunk.size(); i += step) *out++ = Widen(tensor.type, &chunk[i]);
  }
  return floats;
}

}  // namespace nextword
