// The tiny Llama that the gguf Python package wrote, against the results of transformers.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/synthetic_model.h"

namespace nextword {
namespace {

std::string ReadFile(const std::string& name) {
  std::ifstream file(NEXTWORD_FIXTURES "/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// The first list of numbers that a file has under this key. Lists within it are joined.
template <typename Number>
std::vector<Number> Expected(const std::string& key, const std::string& file = "models/llama/expected.json") {
  const std::string json = ReadFile(file);
  const size_t start = json.find('[', json.find('"' + key + '"'));
  const std::string list = json.substr(start, json.find('"', start) - start);
  std::vector<Number> numbers;
  for (const std::string_view text : absl::StrSplit(list, absl::ByAnyChar("[], \n"), absl::SkipEmpty())) {
    float number = 0;
    EXPECT_TRUE(absl::SimpleAtof(text, &number)) << text;
    numbers.push_back(static_cast<Number>(number));
  }
  return numbers;
}

TEST(ReferenceTest, GivesTheLogitsAndGreedyTokensOfTransformers) {
  const std::string file = ReadFile("models/llama/model-f32.gguf");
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

TEST(ReferenceTest, AnObserverSeesTheAttentionAndLensesOfTransformers) {
  const std::string file = ReadFile("models/llama/model-f32.gguf");
  const std::vector<TokenId> ids = Expected<TokenId>("ids", "internals.json");
  ThreadPool pool(1);
  for (const auto& [precision, tolerance] : {std::pair{Precision::kF32, 1e-5F}, {Precision::kFast, 1e-3F}}) {
    const LoadedModel loaded =
        LoadParts({Bytes(file.begin(), file.end())}, pool, {.precision = precision}).value();
    Sequence sequence;
    ReadTokens(*loaded.model, sequence, Expected<TokenId>("promptIds"));
    const Internals seen(*loaded.model, sequence, sequence.size() - 1);

    std::vector<float> weights;
    for (const auto& heads : seen.attention) {
      for (const auto& head : heads) weights.insert(weights.end(), head.begin(), head.end());
    }
    std::vector<float> chances;
    for (size_t i = 0; i < ids.size(); ++i) {
      const Logits& lens = seen.lenses[i * seen.lenses.size() / ids.size()];
      float total = 0;
      for (const float logit : lens) total += std::exp(logit - lens[ids[i]]);
      chances.push_back(1 / total);
    }
    const auto near = testing::FloatNear(tolerance);
    EXPECT_THAT(weights, testing::Pointwise(near, Expected<float>("attention", "internals.json")));
    EXPECT_THAT(chances, testing::Pointwise(near, Expected<float>("probabilities", "internals.json")));
  }
}

}  // namespace
}  // namespace nextword
