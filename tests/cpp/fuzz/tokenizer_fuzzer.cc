// Builds a tokenizer from the first part of the input, and encodes the rest with it.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "support/tokenizer_file.h"

namespace nextword {
namespace {

constexpr size_t kMaxSpelling = 12;

void Require(bool condition) {
  if (!condition) std::abort();
}

// Tokens are made from earlier ones, as in training, so that most inputs give a valid tokenizer.
void AddMerges(FuzzedDataProvider& input, TokenizerFile& file) {
  for (int count = input.ConsumeIntegralInRange(0, 40); count > 0 && !file.tokens.empty(); --count) {
    const auto pick = [&] {
      return file.tokens[file.tokens.size() - 1 - input.ConsumeIntegral<uint8_t>() % file.tokens.size()];
    };
    const std::string left = pick();
    const std::string right = pick();
    if (left.size() + right.size() < 100) file.Merge(left, right, input.ConsumeFloatingPoint<float>());
  }
}

TokenizerFile MakeFile(FuzzedDataProvider& input, bool has_every_byte) {
  TokenizerFile file;
  const std::string pre = input.PickValueInArray({"gpt-2", "smollm", "llama-bpe", "qwen2", ""});
  if (pre.empty()) {
    file = TokenizerFile::SentencePiece(has_every_byte);
    file.writes_merges = input.ConsumeBool();
    file.writer.Set("tokenizer.ggml.add_space_prefix", input.ConsumeBool());
    file.writer.Set("tokenizer.nextword.metaspace",
                    std::string(input.PickValueInArray({"", "first", "always"})));
  } else {
    file = TokenizerFile::ByteLevel(pre, has_every_byte);
  }
  for (int count = input.ConsumeIntegralInRange(0, 12); count > 0; --count) {
    const std::string spelling = input.ConsumeRandomLengthString(kMaxSpelling);
    file.Add(spelling, static_cast<TokenType>(input.ConsumeIntegralInRange(1, 6)));
  }
  AddMerges(input, file);
  if (input.ConsumeBool())
    file.writer.Set("tokenizer.ggml.eos_token_id", input.ConsumeIntegralInRange(-2, 400));
  if (input.ConsumeBool()) file.writer.Set("tokenizer.chat_template", std::string("{{ messages }}"));
  return file;
}

void Fuzz(FuzzedDataProvider& input) {
  const bool has_every_byte = input.ConsumeBool();
  const TokenizerFile file = MakeFile(input, has_every_byte);
  const auto loaded = file.Load();
  if (!loaded.ok()) return;
  const Tokenizer& tokenizer = **loaded;
  const ByteRange literal = {input.ConsumeIntegral<uint8_t>(), input.ConsumeIntegral<uint8_t>()};
  const std::string text = input.ConsumeRemainingBytesAsString();

  for (const auto& tokens :
       {tokenizer.Encode(text, /*special=*/true), tokenizer.EncodeChat(text, {&literal, 1})}) {
    Require(
        std::ranges::all_of(tokens, [&](TokenId token) { return token >= 0 && token < tokenizer.size(); }));
    if (has_every_byte && file.model == "gpt2") Require(tokenizer.Decode(tokens) == text);
  }
  const std::vector<TokenId> plain = tokenizer.EncodeContinuation(text);
  if (has_every_byte)
    Require(std::ranges::none_of(plain, [&](TokenId token) { return tokenizer.IsControl(token); }));
  tokenizer.chat_template();
}

}  // namespace
}  // namespace nextword

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider input(data, size);
  nextword::Fuzz(input);
  return 0;
}
