#include "model/recording.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/recording_curve.h"
#include "model/recording_exercise.h"
#include "model/recording_writer.h"
#include "support/noise.h"

namespace nextword {
namespace {

using ::testing::ElementsAre;
using Bytes = std::vector<uint8_t>;
using Tokens = std::vector<TokenId>;

constexpr float kNone = -std::numeric_limits<float>::infinity();

// Written out from src/model/recording.h. The tokens are 0 "<e>", 1 "the", 2 (not spelt) and 3 " cat".
Bytes Example() {
  const std::vector<Bytes> parts = {
      {4},                                // the vocabulary's size
      {1, 0},                             // end tokens
      {3, 1, 3, '<', 'e', '>'},           // three spellings
      {1, 3, 't', 'h', 'e'},              //
      {2, 4, ' ', 'c', 'a', 't'},         //
      {1, 3, 't', 'h', 'e', 2, 0, 1},     // the prompt "the" is the tokens 0 and 1
      {100},                              // the context's length
      {3},                                // places:
      {0, 0, 0},                          // 1, within the prompt
      {1, 1, 2},                          // 2, after the prompt, with two names
      {1, 4, 0, 0, 0, 0x40},              //    four logits, from 2.0
      {0x80, 0x80, 4, 0x80, 0x80, 2, 0},  //    down by 65536, 32768 and 0 steps
      {1, 3, 2, 0},                       //    rank 0 is " cat", and rank 2 is "<e>"
      {2, 3, 1, 1, 1, 0, 0, 0, 0, 1, 0},  // 3, after " cat": only "<e>", with logit 0
  };
  Bytes body;
  for (const Bytes& part : parts) body.insert(body.end(), part.begin(), part.end());
  return body;
}

TEST(RecordingWriter, WritesTheExampleWithinItsBoundAndIsUnchangedByARowThatDoesNotFit) {
  const RecordingWriter::Name end = {0, {'<', 'e', '>'}};
  const RecordingWriter::Name the = {1, {'t', 'h', 'e'}};
  const RecordingWriter::Name cat = {3, {' ', 'c', 'a', 't'}};
  const Bytes one_logit = {1, 1, 0, 0, 0, 0};
  const Bytes four_logits = {1, 4, 0, 0, 0, 0x40, 0x80, 0x80, 4, 0x80, 0x80, 2, 0};
  RecordingWriter writer(4, 100, {0});
  writer.AddPrompt("the", Tokens{0, 1});
  const size_t empty_size = writer.Body().size();

  EXPECT_TRUE(writer.Put(Tokens{0, 1, 3}, one_logit, {{0, the}}, 1000));
  EXPECT_TRUE(writer.Put(Tokens{0, 1}, four_logits, {{0, cat}, {2, end}}, 1000));
  EXPECT_TRUE(writer.Put(Tokens{0, 1, 3}, one_logit, {{0, end}}, writer.growth()));
  EXPECT_FALSE(writer.Put(Tokens{0, 2}, one_logit, {{0, {2, {'x'}}}}, writer.growth()));
  EXPECT_EQ(writer.Body(), Example());
  EXPECT_LE(Example().size(), empty_size + writer.growth());
}

TEST(Recording, NamedTokensKeepTheirIdsAndTheRestGoByRank) {
  const LoadedModel loaded = *ReadRecording(Example());
  EXPECT_EQ(loaded.model->context_length(), 100);
  EXPECT_THAT(LogitsAfter(*loaded.model, Tokens{0, 1}),
              ElementsAre(0.5F, kNone, kNone, 2.0F, kNone, 1.0F, kNone, 0.5F));
  EXPECT_THAT(LogitsAfter(*loaded.model, Tokens{0, 1, 3}),
              ElementsAre(0.0F, kNone, kNone, kNone, kNone, kNone, kNone, kNone));
}

TEST(Recording, KnowsOnlyWhatWasRecorded) {
  const LoadedModel loaded = *ReadRecording(Example());
  const auto knows = [&](const Tokens& text, std::optional<TokenId> next = std::nullopt) {
    return loaded.model->CheckKnows(text, next).ok();
  };
  EXPECT_TRUE(knows({0, 1}));
  EXPECT_TRUE(knows({0, 1}, 3));
  EXPECT_TRUE(knows({0, 1}, 4 + 1));
  EXPECT_FALSE(knows({0, 1}, 1));      // it is spelt, but not named at this place
  EXPECT_FALSE(knows({0, 1}, 4 + 0));  // that rank has a name
  for (const Tokens& text : {Tokens{0}, {1}, {0, 1, 0}, {0, 1, 4 + 1}, {0, 1, 3, 0}})
    EXPECT_FALSE(knows(text));
}

TEST(Recording, SplitsPromptsAsTheModelDidAndSpellsNoControlToken) {
  const LoadedModel loaded = *ReadRecording(Example());
  EXPECT_THAT(loaded.tokenizer->Encode("the cat", false), ElementsAre(0, 1, 3));
  EXPECT_THAT(loaded.tokenizer->EncodeContinuation("the<e>"), ElementsAre(1, 4, 4, 4));
  EXPECT_EQ(loaded.tokenizer->Bytes(4 + 3), "");
}

TEST(Recording, RefusesEveryShorterOrLongerBody) {
  Bytes body = Example();
  for (size_t size = 0; size < body.size(); ++size) {
    EXPECT_TRUE(absl::IsDataLoss(ReadRecording(std::span(body).first(size)).status())) << size;
  }
  body.push_back(0);
  EXPECT_TRUE(absl::IsDataLoss(ReadRecording(body).status()));
}

TEST(Recording, AnyChangedBodyIsRefusedOrSound) {
  Noise noise(1);
  int accepted = 0;
  for (int round = 0; round < 20'000; ++round) {
    Bytes body = Example();
    for (int edits = 1 + noise.Below(3); edits > 0; --edits) {
      const auto at = body.begin() + noise.Below(static_cast<int>(body.size()));
      const auto byte = static_cast<uint8_t>(noise.Below(noise.Below(2) == 0 ? 256 : 6));
      if (noise.Below(4) == 0) {
        body.insert(at, byte);
      } else {
        *at = byte;
      }
    }
    ASSERT_TRUE(RefusedOrSound(body)) << round;
    accepted += ReadRecording(body).ok() ? 1 : 0;
  }
  EXPECT_GT(accepted, 1000);
}

std::vector<float> RoundTrip(const std::vector<float>& sorted, int detail) {
  const Bytes bytes = LogitCurve::Encode(sorted, detail);
  RecordingReader reader(bytes);
  const LogitCurve curve(reader, static_cast<int>(sorted.size()));
  EXPECT_TRUE(reader.ok() && reader.ended());
  std::vector<float> logits(curve.size());
  curve.Expand(logits.data());
  return logits;
}

double TotalMass(const std::vector<float>& sorted, double temperature) {
  double total = 0;
  for (const float logit : sorted) total += std::exp((logit - sorted[0]) / temperature);
  return total;
}

TEST(LogitCurve, KeepsTheOrderAndTheMassOfAnyVocabulary) {
  Noise noise(2);
  for (const int size : {1, 2, 17, 129, 5000, 49'152, 262'144}) {
    std::vector<float> sorted(size);
    // A Gumbel distribution has a few high values over a long tail, as real logits do.
    for (float& logit : sorted) {
      logit = static_cast<float>(-1.5 * std::log(-std::log((noise.Below(1 << 24) + 0.5) / (1 << 24))));
    }
    std::ranges::sort(sorted, std::greater());
    for (const int detail : {1, 8}) {
      const std::vector<float> played = RoundTrip(sorted, detail);
      ASSERT_EQ(played.size(), sorted.size());
      EXPECT_EQ(played[0], sorted[0]);
      EXPECT_TRUE(std::ranges::is_sorted(played, std::greater()));
      for (const double temperature : {0.5, 1.0, 1.5}) {
        EXPECT_NEAR(TotalMass(played, temperature) / TotalMass(sorted, temperature), 1, 1e-3) << size;
      }
    }
  }
}

// Word frequencies follow such a power law. Its curve bends one way throughout.
std::vector<float> ZipfLogits() {
  std::vector<float> sorted(49'152);
  for (size_t rank = 0; rank < sorted.size(); ++rank) sorted[rank] = -1.5F * std::log(rank + 1.0F);
  return sorted;
}

TEST(LogitCurve, ABendAddsNoMassAndTheFirstRanksAreAllButExact) {
  const std::vector<float> sorted = ZipfLogits();
  const std::vector<float> played = RoundTrip(sorted, 1);
  EXPECT_NEAR(TotalMass(played, 1.5) / TotalMass(sorted, 1.5), 1, 2e-5);
  for (int rank = 0; rank < 64; ++rank) EXPECT_NEAR(played[rank], sorted[rank], 1e-5) << rank;
}

TEST(LogitCurve, ACliffSpoilsOnlyItsOwnGap) {
  for (const int edge : {20'000, 20'300, 20'600, 20'900}) {
    std::vector<float> sorted = ZipfLogits();
    std::fill(sorted.begin() + edge, sorted.end(), -1e4F);
    const std::vector<float> played = RoundTrip(sorted, 1);
    for (int rank = 0; rank < edge - (edge / 16); ++rank)
      ASSERT_NEAR(played[rank], sorted[rank], 0.05) << rank;
  }
}

TEST(LogitCurve, RoundingMakesNoTieAtTheTop) {
  const std::vector<float> played = RoundTrip({1.00001F, 1.0F, -3e38F}, 1);
  EXPECT_GT(played[0], played[1]);
  EXPECT_TRUE(std::isfinite(played[2]));
}

}  // namespace
}  // namespace nextword
