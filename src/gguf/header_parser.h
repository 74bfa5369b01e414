// The format: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "gguf/header.h"
#include "gguf/reader.h"

namespace nextword {

// Parses a header that arrives in pieces. Each step reads one field and says how many bytes the next
// step needs, so no byte is parsed twice, and memory grows only with bytes that have arrived.
class HeaderParser {
 public:
  explicit HeaderParser(GgufOptions options) : options_(options) {}

  // Removes the header's bytes from the front of `chunk`.
  absl::Status Consume(std::span<const uint8_t>& chunk);

  // The error for a file that ends here, before done().
  absl::Status Unfinished() const;

  bool done() const { return step_ == nullptr; }
  const GgufHeader& header() const { return header_; }

 private:
  using Step = absl::Status (HeaderParser::*)(std::string_view field);
  static constexpr size_t kPreambleBytes = 24;

  struct OpenArray {
    ValueType type;
    uint64_t remaining;
  };

  absl::Status Expect(uint64_t bytes, Step step);
  absl::Status CheckRoom(uint64_t bytes) const;

  absl::Status OnPreamble(std::string_view field);

  absl::Status NextKey();
  absl::Status OnKeyLength(std::string_view field);
  absl::Status OnKeyAndType(std::string_view field);
  absl::Status ExpectValue(ValueType type);
  absl::Status OnArrayStart(std::string_view field);
  absl::Status OnNumbers(std::string_view field);
  absl::Status OnStringLength(std::string_view field);
  absl::Status OnString(std::string_view field);
  absl::Status NextElement();

  absl::Status NextTensor();
  absl::Status OnTensorNameLength(std::string_view field);
  absl::Status OnTensorNameAndRank(std::string_view field);
  absl::Status OnTensorLayout(std::string_view field);

  GgufOptions options_;
  GgufHeader header_;

  Step step_ = &HeaderParser::OnPreamble;
  size_t needed_ = kPreambleBytes;
  std::string partial_field_;
  uint64_t parsed_bytes_ = 0;

  uint64_t keys_left_ = 0;
  uint64_t tensors_left_ = 0;
  std::string name_;  // Of the key or tensor being read.
  MetadataValue value_;
  std::vector<OpenArray> open_arrays_;
};

}  // namespace nextword
