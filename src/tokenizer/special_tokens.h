#pragma once

#include <optional>
#include <vector>

#include "base/status.h"
#include "gguf/metadata.h"
#include "tokenizer/vocabulary.h"

namespace nextword {

// The tokens that have a role. Each is in the vocabulary.
struct SpecialTokens {
  std::optional<TokenId> bos;
  std::optional<TokenId> eos;
  std::optional<TokenId> unknown;
  std::vector<TokenId> ends;  // In rising order.
};

absl::StatusOr<SpecialTokens> ReadSpecialTokens(const Metadata& metadata, const Vocabulary& vocabulary);

}  // namespace nextword
