#include "gguf/metadata.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace nextword {
namespace {

bool IsFloat(ValueType type) { return type == ValueType::kFloat32 || type == ValueType::kFloat64; }
bool IsNumber(ValueType type) { return FixedSize(type) != 0 && type != ValueType::kBool; }
bool IsInteger(ValueType type) { return IsNumber(type) && !IsFloat(type); }
bool IsIntegerOrBool(ValueType type) { return FixedSize(type) != 0 && !IsFloat(type); }
bool IsBool(ValueType type) { return type == ValueType::kBool; }
bool IsString(ValueType type) { return type == ValueType::kString; }

// What a getter accepts.
struct Expectation {
  bool (*accepts)(ValueType);
  bool is_array;
  std::string_view description;
};

absl::Status Mismatch(std::string_view key, std::string_view description) {
  return BadModel("The model's \"", key, "\" is not ", description, ".");
}

absl::Status Check(std::string_view key, const MetadataValue* value, const Expectation& expected) {
  if (value == nullptr) return BadModel("The model's metadata lacks \"", key, "\".");
  if (value->is_array != expected.is_array || !expected.accepts(value->type)) {
    return Mismatch(key, expected.description);
  }
  return absl::OkStatus();
}

size_t Count(const MetadataValue& value) { return value.numbers.size() / FixedSize(value.type); }

template <typename T>
T Element(const MetadataValue& value, size_t index) {
  T element;
  std::memcpy(&element, value.numbers.data() + index * sizeof(T), sizeof(T));
  return element;
}

// Saturates, so that a huge unsigned value never passes for a negative one.
int64_t IntegerAt(const MetadataValue& value, size_t index) {
  switch (value.type) {
    case ValueType::kInt8:
      return Element<int8_t>(value, index);
    case ValueType::kUint16:
      return Element<uint16_t>(value, index);
    case ValueType::kInt16:
      return Element<int16_t>(value, index);
    case ValueType::kUint32:
      return Element<uint32_t>(value, index);
    case ValueType::kInt32:
      return Element<int32_t>(value, index);
    case ValueType::kInt64:
      return Element<int64_t>(value, index);
    case ValueType::kUint64: {
      const auto bits = Element<int64_t>(value, index);
      return bits < 0 ? std::numeric_limits<int64_t>::max() : bits;
    }
    default:
      return Element<uint8_t>(value, index);
  }
}

float FloatAt(const MetadataValue& value, size_t index) {
  if (value.type == ValueType::kFloat32) return Element<float>(value, index);
  if (value.type == ValueType::kFloat64) return static_cast<float>(Element<double>(value, index));
  return static_cast<float>(IntegerAt(value, index));
}

}  // namespace

size_t FixedSize(ValueType type) {
  static constexpr uint8_t kSizes[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
  return kSizes[static_cast<size_t>(type)];
}

absl::Status Metadata::Add(std::string_view key, MetadataValue value) {
  if (Has(key)) return BadModel("The model's metadata has \"", key, "\" twice.");
  keys_.Add(key);
  values_.push_back(std::move(value));
  return absl::OkStatus();
}

const MetadataValue* Metadata::Find(std::string_view key) const {
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (keys_[i] == key) return &values_[i];
  }
  return nullptr;
}

bool Metadata::IsArray(std::string_view key) const {
  const MetadataValue* value = Find(key);
  return value != nullptr && value->is_array;
}

absl::StatusOr<int64_t> Metadata::Int(std::string_view key, std::optional<int64_t> fallback) const {
  const MetadataValue* value = Find(key);
  if (value == nullptr && fallback) return *fallback;
  RETURN_IF_ERROR(Check(key, value, {IsInteger, false, "an integer"}));
  return IntegerAt(*value, 0);
}

absl::StatusOr<float> Metadata::Float(std::string_view key, std::optional<float> fallback) const {
  const MetadataValue* value = Find(key);
  if (value == nullptr && fallback) return *fallback;
  RETURN_IF_ERROR(Check(key, value, {IsNumber, false, "a number"}));
  const float number = FloatAt(*value, 0);
  if (!std::isfinite(number)) return Mismatch(key, "finite");
  return number;
}

absl::StatusOr<bool> Metadata::Bool(std::string_view key, std::optional<bool> fallback) const {
  const MetadataValue* value = Find(key);
  if (value == nullptr && fallback) return *fallback;
  RETURN_IF_ERROR(Check(key, value, {IsBool, false, "a boolean"}));
  return IntegerAt(*value, 0) != 0;
}

absl::StatusOr<std::string_view> Metadata::String(std::string_view key,
                                                  std::optional<std::string_view> fallback) const {
  const MetadataValue* value = Find(key);
  if (value == nullptr && fallback) return *fallback;
  RETURN_IF_ERROR(Check(key, value, {IsString, false, "a string"}));
  return value->strings[0];
}

absl::StatusOr<std::vector<int32_t>> Metadata::Ints(std::string_view key) const {
  constexpr std::string_view kDescription = "an array of 32-bit integers";
  const MetadataValue* value = Find(key);
  RETURN_IF_ERROR(Check(key, value, {IsIntegerOrBool, true, kDescription}));
  std::vector<int32_t> integers(Count(*value));
  for (size_t i = 0; i < integers.size(); ++i) {
    const int64_t integer = IntegerAt(*value, i);
    if (!std::in_range<int32_t>(integer)) return Mismatch(key, kDescription);
    integers[i] = static_cast<int32_t>(integer);
  }
  return integers;
}

absl::StatusOr<std::vector<float>> Metadata::Floats(std::string_view key) const {
  constexpr std::string_view kDescription = "an array of numbers";
  const MetadataValue* value = Find(key);
  RETURN_IF_ERROR(Check(key, value, {IsNumber, true, kDescription}));
  std::vector<float> numbers(Count(*value));
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i] = FloatAt(*value, i);
    if (std::isnan(numbers[i])) return Mismatch(key, kDescription);
  }
  return numbers;
}

absl::StatusOr<const StringList*> Metadata::Strings(std::string_view key) const {
  const MetadataValue* value = Find(key);
  RETURN_IF_ERROR(Check(key, value, {IsString, true, "an array of strings"}));
  return &value->strings;
}

}  // namespace nextword
