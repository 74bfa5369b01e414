#include "gguf/header_parser.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "gguf/file_kind.h"
#include "gguf/limits.h"
#include "gguf/tensor_layout.h"

namespace nextword {
namespace {

static_assert(std::endian::native == std::endian::little);

// Removes a number from the front of `field`, which the step before has sized to hold it.
template <typename T>
T Take(std::string_view& field) {
  T number;
  field.copy(reinterpret_cast<char*>(&number), sizeof(T));
  field.remove_prefix(sizeof(T));
  return number;
}

// Removes all but the last 32-bit number from `field`.
std::string_view TakeName(std::string_view& field) {
  const std::string_view name = field.substr(0, field.size() - sizeof(uint32_t));
  field.remove_prefix(name.size());
  return name;
}

absl::Status CheckLimit(uint64_t count, uint64_t limit, std::string_view what) {
  if (count <= limit) return absl::OkStatus();
  return BadModel("The model file is damaged: it claims ", count, " ", what, ", and the limit is ", limit,
                  ".");
}

absl::Status CheckVersion(uint32_t version) {
  if (version == 2 || version == 3) return absl::OkStatus();
  if (version != 0 && version % (1 << 24) == 0) {
    return Unsupported("The model file is big-endian. Download the usual, little-endian version.");
  }
  return Unsupported("The model file has GGUF version ", version, ". Versions 2 and 3 are supported.");
}

absl::StatusOr<ValueType> TakeType(std::string_view& field, std::string_view key) {
  const auto id = Take<uint32_t>(field);
  if (id <= static_cast<uint32_t>(ValueType::kFloat64)) return static_cast<ValueType>(id);
  return BadModel("The model file is damaged: \"", key, "\" has the unknown value type ", id, ".");
}

}  // namespace

absl::Status HeaderParser::Consume(std::span<const uint8_t>& chunk) {
  while (!done()) {
    const size_t count = std::min(needed_ - partial_field_.size(), chunk.size());
    std::string_view field(reinterpret_cast<const char*>(chunk.data()), count);
    chunk = chunk.subspan(count);
    if (count < needed_) {
      field = partial_field_.append(field);
      if (field.size() < needed_) break;
    }
    parsed_bytes_ += needed_;
    RETURN_IF_ERROR((this->*step_)(field));
    partial_field_.clear();
  }
  return absl::OkStatus();
}

absl::Status HeaderParser::Unfinished() const {
  if (parsed_bytes_ == 0) RETURN_IF_ERROR(CheckIsGguf(partial_field_));
  return BadModel("The model file is cut off inside its header, after ",
                  parsed_bytes_ + partial_field_.size(), " bytes. Download it again.");
}

absl::Status HeaderParser::Expect(uint64_t bytes, Step step) {
  RETURN_IF_ERROR(CheckRoom(bytes));
  needed_ = static_cast<size_t>(bytes);
  step_ = step;
  return absl::OkStatus();
}

absl::Status HeaderParser::CheckRoom(uint64_t bytes) const {
  if (bytes > kMaxHeaderBytes - parsed_bytes_) {
    return BadModel("The model file is damaged: its header passes the limit of ", kMaxHeaderBytes, " bytes.");
  }
  return CheckFileHolds(parsed_bytes_ + bytes, options_.file_size);
}

absl::Status HeaderParser::OnPreamble(std::string_view field) {
  RETURN_IF_ERROR(CheckIsGguf(field));
  field.remove_prefix(4);
  RETURN_IF_ERROR(CheckVersion(Take<uint32_t>(field)));
  tensors_left_ = Take<uint64_t>(field);
  keys_left_ = Take<uint64_t>(field);
  RETURN_IF_ERROR(CheckLimit(tensors_left_, kMaxTensors, "tensors"));
  RETURN_IF_ERROR(CheckLimit(keys_left_, kMaxKeys, "metadata keys"));
  if (options_.metadata_only) tensors_left_ = 0;
  return NextKey();
}

absl::Status HeaderParser::NextKey() {
  if (keys_left_ == 0) return NextTensor();
  --keys_left_;
  return Expect(sizeof(uint64_t), &HeaderParser::OnKeyLength);
}

absl::Status HeaderParser::OnKeyLength(std::string_view field) {
  const auto length = Take<uint64_t>(field);
  RETURN_IF_ERROR(CheckLimit(length, kMaxNameBytes, "bytes in a key"));
  return Expect(length + sizeof(uint32_t), &HeaderParser::OnKeyAndType);
}

absl::Status HeaderParser::OnKeyAndType(std::string_view field) {
  name_ = TakeName(field);
  ASSIGN_OR_RETURN(value_.type, TakeType(field, name_));
  return ExpectValue(value_.type);
}

absl::Status HeaderParser::ExpectValue(ValueType type) {
  if (type == ValueType::kString) return Expect(sizeof(uint64_t), &HeaderParser::OnStringLength);
  if (type == ValueType::kArray)
    return Expect(sizeof(uint32_t) + sizeof(uint64_t), &HeaderParser::OnArrayStart);
  return Expect(FixedSize(type), &HeaderParser::OnNumbers);
}

absl::Status HeaderParser::OnArrayStart(std::string_view field) {
  ASSIGN_OR_RETURN(const ValueType type, TakeType(field, name_));
  const auto count = Take<uint64_t>(field);
  RETURN_IF_ERROR(CheckLimit(count, kMaxArrayElements, "elements in an array"));
  RETURN_IF_ERROR(CheckLimit(open_arrays_.size() + 1, kMaxArrayDepth, "levels of nested arrays"));
  if (open_arrays_.empty()) {
    value_.type = type;
    value_.is_array = true;
  }
  if (FixedSize(type) != 0) return Expect(count * FixedSize(type), &HeaderParser::OnNumbers);
  RETURN_IF_ERROR(CheckRoom(count * sizeof(uint64_t)));  // Each element has at least a length.
  open_arrays_.push_back({type, count});
  return NextElement();
}

absl::Status HeaderParser::OnNumbers(std::string_view field) {
  if (value_.type != ValueType::kArray) value_.numbers = field;
  return NextElement();
}

absl::Status HeaderParser::OnStringLength(std::string_view field) {
  return Expect(Take<uint64_t>(field), &HeaderParser::OnString);
}

absl::Status HeaderParser::OnString(std::string_view field) {
  if (value_.type != ValueType::kArray) value_.strings.Add(field);
  return NextElement();
}

absl::Status HeaderParser::NextElement() {
  while (!open_arrays_.empty() && open_arrays_.back().remaining == 0) open_arrays_.pop_back();
  if (open_arrays_.empty()) {
    RETURN_IF_ERROR(header_.metadata.Add(name_, std::exchange(value_, {})));
    return NextKey();
  }
  --open_arrays_.back().remaining;
  return ExpectValue(open_arrays_.back().type);
}

absl::Status HeaderParser::NextTensor() {
  if (tensors_left_ == 0) {
    step_ = nullptr;
    return PlaceTensors(header_, parsed_bytes_, options_.file_size);
  }
  --tensors_left_;
  return Expect(sizeof(uint64_t), &HeaderParser::OnTensorNameLength);
}

absl::Status HeaderParser::OnTensorNameLength(std::string_view field) {
  const auto length = Take<uint64_t>(field);
  RETURN_IF_ERROR(CheckLimit(length, kMaxNameBytes, "bytes in a tensor's name"));
  return Expect(length + sizeof(uint32_t), &HeaderParser::OnTensorNameAndRank);
}

absl::Status HeaderParser::OnTensorNameAndRank(std::string_view field) {
  name_ = TakeName(field);
  const auto rank = Take<uint32_t>(field);
  RETURN_IF_ERROR(CheckLimit(rank, kMaxDimensions, "dimensions in a tensor"));
  return Expect(rank * sizeof(uint64_t) + sizeof(uint32_t) + sizeof(uint64_t), &HeaderParser::OnTensorLayout);
}

absl::Status HeaderParser::OnTensorLayout(std::string_view field) {
  TensorInfo tensor;
  tensor.name = name_;
  for (size_t axis = 0; field.size() > sizeof(uint32_t) + sizeof(uint64_t); ++axis) {
    tensor.shape[axis] = Take<int64_t>(field);
  }
  ASSIGN_OR_RETURN(tensor.type, WeightTypeFromId(Take<uint32_t>(field)));
  tensor.offset = Take<uint64_t>(field);
  ASSIGN_OR_RETURN(tensor.bytes, TensorBytes(tensor));
  header_.tensors.push_back(std::move(tensor));
  return NextTensor();
}

}  // namespace nextword
