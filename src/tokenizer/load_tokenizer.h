#pragma once

#include <memory>

#include "base/status.h"
#include "gguf/metadata.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// Builds the tokenizer that a GGUF file describes. It keeps no reference to `metadata`.
absl::StatusOr<std::unique_ptr<Tokenizer>> LoadTokenizer(const Metadata& metadata);

}  // namespace nextword
