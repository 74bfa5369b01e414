// The tiny Llama that the gguf Python package wrote, against the results of transformers.
#include <algorithm>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/synthetic_model.h"

namespace nextword {
namespace {

std::string ReadFile(const std::string& name) {
  std::ifstream file(NEXTWORD_FIXTURES "/models/llama/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// The first list of numbers that expected.json has under this key.
template <typename Number>
std::vector<Number> Expected(const std::string& key) {
  const std::string json = ReadFile("expected.json");
  const size_t start = json.find('[', json.find('"' + key + '"')) + 1;
  std::vector<Number> numbers;
  for (const std::string_view text : absl::StrSplit(json.substr(start, json.find(']', start) - start), ',')) {
    float number = 0;
    EXPECT_TRUE(absl::SimpleAtof(text, &number)) << text;
    numbers.push_back(static_cast<Number>(number));
  }
  return numbers;
}

TEST(ReferenceTest, GivesTheLogitsAndGreedyTokensOfTransformers) {
  const std::string file = ReadFile("model-f32.gguf");
  const std::vector<TokenId> expected_tokens = Expected<TokenId>("greedy");
  ThreadPool pool(2);
  for (const Precision precision : {Precision::kF32, Precision::kFast}) {
    const LoadedModel loaded =
        LoadParts({Bytes(file.begin(), file.end())}, pool, {.precision = precision}).value();
    Sequence sequence;
    Logits logits = ReadTokens(*loaded.model, sequence, Expected<TokenId>("promptIds")).back();
    if (precision == Precision::kF32) {
      EXPECT_THAT(logits, testing::Pointwise(testing::FloatNear(2e-4F), Expected<float>("lastLogits")));
    }
    std::vector<TokenId> tokens;
    while (tokens.size() < expected_tokens.size()) {
      tokens.push_back(static_cast<TokenId>(std::ranges::max_element(logits) - logits.begin()));
      logits = ReadTokens(*loaded.model, sequence, std::span(tokens).last(1))[0];
    }
    EXPECT_EQ(tokens, expected_tokens);
  }
}

}  // namespace
}  // namespace nextword
