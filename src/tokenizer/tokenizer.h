// The tokenizers give the ids of Hugging Face's `tokenizers`. Where `AutoTokenizer` differs from
// tokenizer.json, the file wins.
// - Added tokens that are no control tokens, such as <think>, always match. They match after NFC, and before
//   SentencePiece's handling of spaces, unless they are marked `normalized`.
// - A byte that a byte-level vocabulary lacks is dropped. SmolLM2 lacks some control characters.
// - Letters, marks, numbers and spaces are those of Unicode 16.0. NFC is the caller's, and so the JavaScript
//   engine's. Hugging Face's tables are older, so it may order recent combining marks differently.
// - A model with a chat template also ends at the usual end-of-turn tokens, such as <|im_end|>.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/token.h"

namespace nextword {

// The bytes from `begin` up to, but not including, `end`.
struct ByteRange {
  size_t begin = 0;
  size_t end = 0;
};

// A model's Jinja template, and the spellings that it knows as `bos_token` and `eos_token`.
struct ChatTemplate {
  std::string source;  // Empty if the model has none.
  std::string bos_token;
  std::string eos_token;
  std::vector<std::string> control_tokens;  // What a message must not be able to spell.
};

// Turns text into tokens and back. Text is UTF-8, but any bytes have a defined result.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  virtual int size() const = 0;

  // Adds no BOS. The spelling of a control token is ordinary text unless `special` is set.
  virtual std::vector<TokenId> Encode(std::string_view text, bool special) const = 0;

  // Encodes text that follows other text, so a SentencePiece vocabulary puts no space before it.
  virtual std::vector<TokenId> EncodeContinuation(std::string_view text) const = 0;

  // Encodes a rendered chat. Control tokens are matched unless they overlap one of `literal_ranges`,
  // which are in rising order. The template alone decides whether there is a BOS.
  virtual std::vector<TokenId> EncodeChat(std::string_view text,
                                          std::span<const ByteRange> /*literal_ranges*/) const {
    return Encode(text, /*special=*/false);
  }

  // The inverse of Encode, with control tokens spelled out.
  virtual std::string Decode(std::span<const TokenId> tokens) const {
    std::string text;
    for (const TokenId token : tokens) text += Bytes(token);
    return text;
  }

  // What a token adds to a text. Empty for an id past size(): some models have spare rows.
  virtual std::string_view Bytes(TokenId token) const = 0;

  virtual bool IsControl(TokenId token) const = 0;

  // The token that every prompt starts with, if the model wants one.
  virtual std::optional<TokenId> prompt_prefix() const = 0;

  // The token that stands for an empty prompt.
  virtual std::optional<TokenId> start_of_text() const = 0;

  // Every token that ends a text or a turn.
  virtual std::span<const TokenId> end_tokens() const = 0;

  // Whether the caller must put text into Unicode normal form C before encoding it.
  virtual bool needs_nfc() const { return false; }

  virtual ChatTemplate chat_template() const { return {}; }
};

}  // namespace nextword
