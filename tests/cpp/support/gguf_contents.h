// Reads a GGUF file from memory and records all that the reader reports.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>
#include <vector>

#include "gguf/reader.h"

namespace nextword {

class GgufContents : public GgufSink {
 public:
  GgufContents(std::span<const uint8_t> file, size_t chunk_size, GgufOptions options = {}) {
    GgufReader reader(*this, options);
    for (size_t at = 0; at < file.size() && status.ok(); at += chunk_size) {
      status = reader.Feed(file.subspan(at, std::min(chunk_size, file.size() - at)));
    }
    if (status.ok()) status = reader.Finish();
  }

  // Whether every tensor arrived whole, with the bytes that the file has at its offset.
  bool Matches(std::span<const uint8_t> file) const {
    for (size_t i = 0; i < data.size(); ++i) {
      const TensorInfo& tensor = header.tensors[i];
      if (tensor.offset + tensor.bytes > file.size()) return false;
      const auto stored = file.subspan(static_cast<size_t>(tensor.offset), static_cast<size_t>(tensor.bytes));
      if (!std::ranges::equal(data[i], stored)) return false;
    }
    return true;
  }

  absl::Status status;
  GgufHeader header;
  std::vector<std::vector<uint8_t>> data;

 private:
  absl::Status OnHeader(const GgufHeader& read) final {
    header = read;
    data.resize(header.tensors.size());
    return absl::OkStatus();
  }

  // Aborts, so that a fuzzer notices too, unless the rows are whole and in order.
  absl::Status OnRows(size_t tensor, int64_t first_row, std::span<const uint8_t> rows) final {
    const size_t row_bytes = header.tensors[tensor].row_bytes();
    const bool in_order = data[tensor].size() == static_cast<size_t>(first_row) * row_bytes;
    if (!in_order || rows.empty() || rows.size() % row_bytes != 0) std::abort();
    data[tensor].insert(data[tensor].end(), rows.begin(), rows.end());
    return absl::OkStatus();
  }
};

}  // namespace nextword
