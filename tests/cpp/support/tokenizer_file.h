// Builds small tokenizers, by way of a GGUF file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/gguf_contents.h"
#include "support/gguf_writer.h"
#include "tokenizer/load_tokenizer.h"
#include "tokenizer/vocabulary.h"

namespace nextword {

struct TokenizerFile {
  // With `every_byte`, token n is byte n, spelled as GPT-2 does.
  static TokenizerFile ByteLevel(const std::string& pre, bool every_byte = true) {
    TokenizerFile file = {.model = "gpt2", .writes_merges = true};
    file.writer.Set("tokenizer.ggml.pre", pre);
    for (int byte = 0, next_spare = 256; every_byte && byte < 256; ++byte) {
      const bool printable = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
      const int code = printable ? byte : next_spare++;
      file.Add(code < 128
                   ? std::string{static_cast<char>(code)}
                   : std::string{static_cast<char>(0xC0 + code / 64), static_cast<char>(0x80 + code % 64)});
    }
    return file;
  }

  // Tokens 0 to 2 are <unk>, <s> and </s>. With `every_byte`, token 3 + n is byte n.
  static TokenizerFile SentencePiece(bool every_byte = true) {
    TokenizerFile file = {.model = "llama"};
    file.Add("<unk>", TokenType::kUnknown);
    file.Add("<s>", TokenType::kControl);
    file.Add("</s>", TokenType::kControl);
    for (int byte = 0; every_byte && byte < 256; ++byte) {
      const std::string digits = "0123456789ABCDEF";
      file.Add(std::string("<0x") + digits[byte / 16] + digits[byte % 16] + ">", TokenType::kByte);
    }
    return file;
  }

  TokenId Add(const std::string& spelling, TokenType type = TokenType::kNormal, float score = 0) {
    tokens.push_back(spelling);
    types.push_back(static_cast<int32_t>(type));
    scores.push_back(score);
    return static_cast<TokenId>(tokens.size() - 1);
  }

  TokenId Merge(const std::string& left, const std::string& right, float score = 0) {
    merges.push_back(left + " " + right);
    return Add(left + right, TokenType::kNormal, score);
  }

  std::vector<uint8_t> Bytes() const {
    GgufWriter file = writer;
    file.Set("tokenizer.ggml.model", model);
    file.Set("tokenizer.ggml.tokens", tokens);
    file.Set("tokenizer.ggml.token_type", types);
    file.Set("tokenizer.ggml.scores", scores);
    if (writes_merges) file.Set("tokenizer.ggml.merges", merges);
    return file.File();
  }

  absl::StatusOr<std::unique_ptr<Tokenizer>> Load() const {
    const std::vector<uint8_t> file = Bytes();
    const GgufContents contents(file, file.size());
    RETURN_IF_ERROR(contents.status);
    return LoadTokenizer(contents.header.metadata);
  }

  std::string model;
  bool writes_merges = false;
  std::vector<std::string> tokens;
  std::vector<int32_t> types;
  std::vector<float> scores;
  std::vector<std::string> merges;
  GgufWriter writer;  // For any other keys.
};

}  // namespace nextword
