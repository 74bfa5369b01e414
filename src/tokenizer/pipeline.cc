#include "tokenizer/pipeline.h"

#include <string>
#include <string_view>

#include "absl/strings/match.h"

namespace nextword {
namespace {

constexpr size_t kMaxQuotedBytes = 64;

struct Family {
  std::string_view names;  // Values of "tokenizer.ggml.pre", each between spaces.
  Pipeline pipeline;
};

constexpr SplitRules kSmolLmSplit = {.max_digits = 1, .digits_first = true};
constexpr SplitRules kLlama3Split = {.llama3_style = true, .max_digits = 3};
constexpr SplitRules kQwenSplit = {.llama3_style = true, .max_digits = 1};
constexpr SplitRules kQwen35Split = {.llama3_style = true, .max_digits = 1, .marks_are_letters = true};

// Names are grouped as in llama.cpp, and most rows have been run on only one or two real vocabularies. A
// Granite 4.0 file marked granite-docling was made from a tokenizer with GPT-2's split in place of its own.
// It is split as it says, so for today's split, load the checkpoint.
constexpr Family kFamilies[] = {
    {" gpt-2 phi-2 granite-docling ", {}},
    {" olmo mpt ", {.needs_nfc = true}},  // GPT-NeoX's tokenizer.
    {" smollm starcoder refact ", {.split = kSmolLmSplit}},
    {" llama-bpe llama3 llama-v3 falcon3 lfm2 ",
     {.split = kLlama3Split, .ignore_merges = true, .adds_bos = true}},
    {" smaug-bpe dbrx ", {.split = kLlama3Split}},
    {" qwen2 deepseek-r1-qwen ", {.split = kQwenSplit, .needs_nfc = true}},
    {" qwen35 ", {.split = kQwen35Split, .needs_nfc = true}},
};

absl::StatusOr<Pipeline> ReadByteLevel(const Metadata& metadata) {
  ASSIGN_OR_RETURN(const std::string_view name, metadata.String("tokenizer.ggml.pre", "default"));
  if (name == "default") {
    return Unsupported(
        "The model file does not name its pre-tokenizer. Get a newer conversion, or load its checkpoint.");
  }
  const std::string_view quoted = name.substr(0, kMaxQuotedBytes);
  const bool is_one_word = !absl::StrContains(quoted, ' ');
  std::string supported;
  for (const Family& family : kFamilies) {
    if (is_one_word && absl::StrContains(family.names, absl::StrCat(" ", quoted, " ")))
      return family.pipeline;
    supported.append(family.names.substr(0, family.names.size() - 1));
  }
  return Unsupported("The pre-tokenizer \"", quoted, "\" is not supported. These are:", supported, ".");
}

absl::StatusOr<Pipeline> ReadSentencePiece(const Metadata& metadata) {
  ASSIGN_OR_RETURN(const bool trims, metadata.Bool("tokenizer.ggml.remove_extra_whitespaces", false));
  if (trims) return Unsupported("A tokenizer that removes extra whitespace is not supported.");

  Pipeline pipeline = {.alphabet = Alphabet::kSentencePiece, .adds_bos = true};
  ASSIGN_OR_RETURN(const bool adds_space, metadata.Bool("tokenizer.ggml.add_space_prefix", true));
  ASSIGN_OR_RETURN(const std::string_view metaspace, metadata.String("tokenizer.nextword.metaspace", ""));
  if (adds_space) pipeline.space_prefix = SpacePrefix::kAlways;
  if (metaspace == "always") pipeline.space_prefix = SpacePrefix::kIfMissing;
  if (metaspace == "first") pipeline.space_prefix = SpacePrefix::kFirstIfMissing;
  return pipeline;
}

absl::StatusOr<Pipeline> ReadFamily(const Metadata& metadata) {
  ASSIGN_OR_RETURN(const std::string_view kind, metadata.String("tokenizer.ggml.model"));
  if (kind == "gpt2") return ReadByteLevel(metadata);
  if (kind == "llama") return ReadSentencePiece(metadata);
  return Unsupported("The tokenizer \"", kind.substr(0, kMaxQuotedBytes),
                     "\" is not supported. These are: gpt2 (byte-level BPE) and llama (SentencePiece BPE).");
}

}  // namespace

// Keys under "tokenizer.nextword" hold what a tokenizer.json says and llama.cpp has no key for.
absl::StatusOr<Pipeline> ReadPipeline(const Metadata& metadata) {
  ASSIGN_OR_RETURN(Pipeline pipeline, ReadFamily(metadata));
  ASSIGN_OR_RETURN(pipeline.adds_bos, metadata.Bool("tokenizer.ggml.add_bos_token", pipeline.adds_bos));
  ASSIGN_OR_RETURN(pipeline.needs_nfc, metadata.Bool("tokenizer.nextword.nfc", pipeline.needs_nfc));
  ASSIGN_OR_RETURN(pipeline.ignore_merges,
                   metadata.Bool("tokenizer.nextword.ignore_merges", pipeline.ignore_merges));
  return pipeline;
}

}  // namespace nextword
