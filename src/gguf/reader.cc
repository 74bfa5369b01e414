#include "gguf/reader.h"

#include <algorithm>

#include "gguf/header_parser.h"
#include "gguf/tensor_layout.h"

namespace nextword {
namespace {

// Removes up to `count` bytes from the front of `bytes`, and returns them.
std::span<const uint8_t> TakeUpTo(uint64_t count, std::span<const uint8_t>& bytes) {
  const auto taken = bytes.first(static_cast<size_t>(std::min<uint64_t>(count, bytes.size())));
  bytes = bytes.subspan(taken.size());
  return taken;
}

}  // namespace

GgufReader::GgufReader(GgufSink& sink, GgufOptions options)
    : sink_(sink), parser_(std::make_unique<HeaderParser>(options)) {}

GgufReader::~GgufReader() = default;

bool GgufReader::done() const {
  return status_.ok() && parser_->done() && tensor_ == parser_->header().tensors.size();
}

absl::Status GgufReader::Feed(std::span<const uint8_t> chunk) {
  if (status_.ok() && !parser_->done()) status_ = ReadHeader(chunk);
  if (status_.ok() && parser_->done()) status_ = ReadTensors(chunk);
  return status_;
}

absl::Status GgufReader::Finish() {
  if (!status_.ok() || done()) return status_;
  if (!parser_->done()) return status_ = parser_->Unfinished();
  const TensorInfo& last = parser_->header().tensors.back();
  return status_ = CheckFileHolds(last.offset + last.bytes, position_);
}

absl::Status GgufReader::ReadHeader(std::span<const uint8_t>& chunk) {
  const size_t size_before = chunk.size();
  RETURN_IF_ERROR(parser_->Consume(chunk));
  position_ += size_before - chunk.size();
  return parser_->done() ? sink_.OnHeader(parser_->header()) : absl::OkStatus();
}

absl::Status GgufReader::ReadTensors(std::span<const uint8_t> chunk) {
  while (!chunk.empty() && !done()) {
    const TensorInfo& tensor = parser_->header().tensors[tensor_];
    if (position_ < tensor.offset) position_ += TakeUpTo(tensor.offset - position_, chunk).size();
    if (chunk.empty()) break;
    const std::span<const uint8_t> bytes = TakeUpTo(tensor.offset + tensor.bytes - position_, chunk);
    position_ += bytes.size();
    RETURN_IF_ERROR(ReadRows(bytes));
    if (row_ == tensor.rows()) {
      ++tensor_;
      row_ = 0;
    }
  }
  return absl::OkStatus();
}

// Only a row that straddles two chunks is copied.
absl::Status GgufReader::ReadRows(std::span<const uint8_t> bytes) {
  const size_t row_bytes = parser_->header().tensors[tensor_].row_bytes();
  if (!partial_row_.empty()) {
    const std::span<const uint8_t> rest = TakeUpTo(row_bytes - partial_row_.size(), bytes);
    partial_row_.insert(partial_row_.end(), rest.begin(), rest.end());
    if (partial_row_.size() < row_bytes) return absl::OkStatus();
    RETURN_IF_ERROR(Deliver(partial_row_));
  }
  const std::span<const uint8_t> whole_rows = TakeUpTo(bytes.size() / row_bytes * row_bytes, bytes);
  partial_row_.assign(bytes.begin(), bytes.end());
  return whole_rows.empty() ? absl::OkStatus() : Deliver(whole_rows);
}

absl::Status GgufReader::Deliver(std::span<const uint8_t> rows) {
  const int64_t first_row = row_;
  row_ += static_cast<int64_t>(rows.size() / parser_->header().tensors[tensor_].row_bytes());
  return sink_.OnRows(tensor_, first_row, rows);
}

}  // namespace nextword
