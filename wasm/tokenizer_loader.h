#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "base/status.h"
#include "gguf/reader.h"
#include "tokenizer/load_tokenizer.h"

namespace nextword::wasm {

// Reads a GGUF file only as far as its tokenizer.
class TokenizerLoader : private GgufSink {
 public:
  // True once no more bytes are needed.
  absl::StatusOr<bool> Feed(std::span<const uint8_t> bytes) {
    RETURN_IF_ERROR(reader_.Feed(bytes));
    return reader_.done();
  }

  absl::StatusOr<std::unique_ptr<Tokenizer>> Finish() {
    RETURN_IF_ERROR(reader_.Finish());
    return std::move(tokenizer_);
  }

 private:
  absl::Status OnHeader(const GgufHeader& header) override {
    ASSIGN_OR_RETURN(tokenizer_, LoadTokenizer(header.metadata));
    return absl::OkStatus();
  }

  GgufReader reader_{*this, {.metadata_only = true}};
  std::unique_ptr<Tokenizer> tokenizer_;
};

}  // namespace nextword::wasm
