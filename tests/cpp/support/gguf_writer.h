// Writes well-formed GGUF files for tests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gguf/metadata.h"
#include "kernels/weight_type.h"

namespace nextword {

class GgufWriter {
 public:
  // `value` is an int32_t, a float, a bool or a std::string, or a vector of one of these.
  template <typename T>
  void Set(const std::string& key, const T& value) {
    ++key_count_;
    Put(metadata_, key);
    Put(metadata_, TypeOf(value));
    Put(metadata_, value);
  }

  void AddTensor(const std::string& name, WeightType type, const std::vector<int64_t>& shape,
                 const std::vector<uint8_t>& data) {
    ++tensor_count_;
    Pad(data_);
    Put(tensors_, name);
    Put(tensors_, static_cast<uint32_t>(shape.size()));
    for (const int64_t size : shape) Put(tensors_, size);
    Put(tensors_, static_cast<uint32_t>(type));
    Put(tensors_, uint64_t{data_.size()});
    data_.append(data.begin(), data.end());
  }

  std::vector<uint8_t> File() const {
    std::string file = "GGUF";
    Put(file, uint32_t{3});
    Put(file, tensor_count_);
    Put(file, key_count_);
    file += metadata_ + tensors_;
    Pad(file);
    file += data_;
    return {file.begin(), file.end()};
  }

 private:
  static ValueType TypeOf(int32_t /*value*/) { return ValueType::kInt32; }
  static ValueType TypeOf(float /*value*/) { return ValueType::kFloat32; }
  static ValueType TypeOf(bool /*value*/) { return ValueType::kBool; }
  static ValueType TypeOf(const std::string& /*value*/) { return ValueType::kString; }
  template <typename T>
  static ValueType TypeOf(const std::vector<T>& /*values*/) {
    return ValueType::kArray;
  }

  template <typename T>
  static void Put(std::string& out, const T& number) {
    out.append(reinterpret_cast<const char*>(&number), sizeof number);
  }
  static void Put(std::string& out, const std::string& text) {
    Put(out, uint64_t{text.size()});
    out += text;
  }
  template <typename T>
  static void Put(std::string& out, const std::vector<T>& values) {
    Put(out, TypeOf(T{}));
    Put(out, uint64_t{values.size()});
    for (const T& value : values) Put(out, value);
  }

  static void Pad(std::string& out) { out.resize((out.size() + 31) / 32 * 32); }

  uint64_t key_count_ = 0;
  uint64_t tensor_count_ = 0;
  std::string metadata_;
  std::string tensors_;
  std::string data_;
};

}  // namespace nextword
