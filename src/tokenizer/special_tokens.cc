#include "tokenizer/special_tokens.h"

#include <cstdint>
#include <limits>
#include <string_view>

namespace nextword {
namespace {

absl::Status CheckId(std::string_view key, int64_t id, const Vocabulary& vocabulary) {
  if (vocabulary.Contains(id)) return absl::OkStatus();
  return BadModel("The model's \"", key, "\" names token ", id, ", but there are only ", vocabulary.size(),
                  ".");
}

// SentencePiece has a usual id for some roles, which a file need not state.
absl::StatusOr<std::optional<TokenId>> ReadId(const Metadata& metadata, std::string_view key,
                                              const Vocabulary& vocabulary, TokenId usual_id = kNoToken) {
  const bool has_usual = vocabulary.alphabet() == Alphabet::kSentencePiece && vocabulary.IsControl(usual_id);
  ASSIGN_OR_RETURN(const int64_t id, metadata.Int(key, has_usual ? usual_id : kNoToken));
  // Files write "none" as -1, signed or not.
  if (id == kNoToken || id == std::numeric_limits<uint32_t>::max()) return std::nullopt;
  RETURN_IF_ERROR(CheckId(key, id, vocabulary));
  return static_cast<TokenId>(id);
}

absl::StatusOr<std::vector<TokenId>> ReadEnds(const Metadata& metadata, const Vocabulary& vocabulary,
                                              std::optional<TokenId> eos) {
  std::vector<uint8_t> is_declared(vocabulary.size());
  if (eos) is_declared[*eos] = 1;
  for (const std::string_view key : {"tokenizer.ggml.eot_token_id", "tokenizer.ggml.eom_token_id"}) {
    ASSIGN_OR_RETURN(const std::optional<TokenId> token, ReadId(metadata, key, vocabulary));
    if (token) is_declared[*token] = 1;
  }
  if (constexpr std::string_view kKey = "tokenizer.nextword.end_token_ids"; metadata.Has(kKey)) {
    ASSIGN_OR_RETURN(const std::vector<int32_t> tokens, metadata.Ints(kKey));
    for (const TokenId token : tokens) {
      RETURN_IF_ERROR(CheckId(kKey, token, vocabulary));
      is_declared[token] = 1;
    }
  }

  // Chat models often leave their end of turn undeclared. A base model has no turns to end.
  const bool is_chat_model = metadata.Has("tokenizer.chat_template");
  std::vector<TokenId> ends;
  for (TokenId token = 0; token < vocabulary.size(); ++token) {
    const bool ends_turn =
        is_chat_model && vocabulary.IsControl(token) && IsEndOfTurnSpelling(vocabulary.Bytes(token));
    if (is_declared[token] != 0 || ends_turn) ends.push_back(token);
  }
  return ends;
}

}  // namespace

absl::StatusOr<SpecialTokens> ReadSpecialTokens(const Metadata& metadata, const Vocabulary& vocabulary) {
  SpecialTokens special;
  ASSIGN_OR_RETURN(special.unknown, ReadId(metadata, "tokenizer.ggml.unknown_token_id", vocabulary, 0));
  ASSIGN_OR_RETURN(special.bos, ReadId(metadata, "tokenizer.ggml.bos_token_id", vocabulary, 1));
  ASSIGN_OR_RETURN(special.eos, ReadId(metadata, "tokenizer.ggml.eos_token_id", vocabulary, 2));
  ASSIGN_OR_RETURN(special.ends, ReadEnds(metadata, vocabulary, special.eos));
  return special;
}

}  // namespace nextword
