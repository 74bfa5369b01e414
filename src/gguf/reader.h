// Reads a GGUF file (version 2 or 3) as it arrives, in chunks of any size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/status.h"
#include "gguf/header.h"

namespace nextword {

// Receives a file's content in order. An error stops the reader, which passes it on.
class GgufSink {
 public:
  virtual ~GgufSink() = default;

  // `header` lasts as long as the reader.
  virtual absl::Status OnHeader(const GgufHeader& header) = 0;

  // One or more whole rows of `header.tensors[tensor]`. `rows` has no particular alignment, and lasts
  // only for the call.
  virtual absl::Status OnRows(size_t /*tensor*/, int64_t /*first_row*/, std::span<const uint8_t> /*rows*/) {
    return absl::OkStatus();
  }
};

struct GgufOptions {
  // With this, a header that contradicts the file's length is refused at once.
  std::optional<uint64_t> file_size;
  // Stops after the metadata, so the header lists no tensors, and their types do not matter.
  bool metadata_only = false;
};

class HeaderParser;

class GgufReader {
 public:
  explicit GgufReader(GgufSink& sink, GgufOptions options = {});
  ~GgufReader();

  // After an error, every later call returns that error.
  absl::Status Feed(std::span<const uint8_t> chunk);

  // Call at the end of the file. Fails if the file was cut off.
  absl::Status Finish();

  // Whether the sink has received everything. Further bytes are ignored.
  bool done() const;

 private:
  absl::Status ReadHeader(std::span<const uint8_t>& chunk);
  absl::Status ReadTensors(std::span<const uint8_t> chunk);
  absl::Status ReadRows(std::span<const uint8_t> bytes);
  absl::Status Deliver(std::span<const uint8_t> rows);

  GgufSink& sink_;
  absl::Status status_;
  std::unique_ptr<HeaderParser> parser_;
  uint64_t position_ = 0;
  size_t tensor_ = 0;
  int64_t row_ = 0;
  std::vector<uint8_t> partial_row_;
};

}  // namespace nextword
