#pragma once

#include <cstdint>

#include "base/status.h"
#include "gguf/metadata.h"
#include "tokenizer/pre_tokenizer.h"
#include "tokenizer/spelling.h"

namespace nextword {

// Where SentencePiece puts a space before a stretch of text. Added tokens divide a text into stretches.
enum class SpacePrefix : uint8_t {
  kNever,
  kAlways,          // Llama 2.
  kIfMissing,       // Hugging Face's Metaspace, "always".
  kFirstIfMissing,  // Hugging Face's Metaspace, "first".
};

// What happens to a text before BPE.
struct Pipeline {
  Alphabet alphabet = Alphabet::kByteLevel;
  SplitRules split;
  SpacePrefix space_prefix = SpacePrefix::kNever;
  // A word that is a token becomes that token, even if no chain of merges leads to it.
  bool ignore_merges = false;
  bool needs_nfc = false;
  bool adds_bos = false;
};

// Fails for a kind of tokenizer or a pre-tokenizer that is not known to behave as one of ours.
absl::StatusOr<Pipeline> ReadPipeline(const Metadata& metadata);

}  // namespace nextword
