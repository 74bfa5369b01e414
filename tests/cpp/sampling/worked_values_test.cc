// Small cases that can be checked by hand, and the extremes.
#include <cmath>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "sampling/draw.h"
#include "sampling/sampler.h"

namespace nextword {
namespace {

using Floats = std::vector<float>;
using Ids = std::vector<TokenId>;
using Options = SamplingOptions;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kMax = std::numeric_limits<float>::max();

Floats Log(Floats chances) {
  for (float& chance : chances) chance = std::log(chance);
  return chances;
}

enum Word : uint8_t { kMat, kFloor, kSofa, kLap, kLaptop, kRoof, kMoon, kRainbow };
Floats Words() { return Log({0.34, 0.18, 0.14, 0.12, 0.09, 0.07, 0.04, 0.02}); }
Floats Peaked() { return {6, 4, 3, 2, 1, 0}; }
Floats Flat() { return {0, -0.2, -0.3, -0.4, -0.5, -0.7}; }

Options WithBiases(std::vector<TokenBias> biases) {
  return {{{.stage = "logitBias", .biases = std::move(biases)}}};
}
Options WithBins(std::vector<ConformalBin> bins) {
  return {{{.stage = "conformal", .bins = std::move(bins)}}};
}

Trace Inspect(const Floats& logits, const Options& options, History history = {},
              const InspectOptions& inspect = {}) {
  return Sampler().Inspect(logits, options, history, inspect).value();
}

Floats Chances(const Floats& logits, const Options& options, History history = {}) {
  return Inspect(logits, options, history).probabilities;
}

int Kept(const Floats& logits, const Options& options) { return Inspect(logits, options).stages.back().kept; }

auto Near(const Floats& expected, float tolerance = 1e-6) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}

std::string Refusal(const Floats& logits, const Options& options, History history = {},
                    std::optional<double> draw = std::nullopt) {
  const absl::Status status = Sampler().Sample(logits, options, history, draw).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  return std::string(status.message());
}

TEST(Draw, PicksTheTokenWhoseRangeCoversIt) {
  Sampler sampler;
  EXPECT_EQ(*sampler.Sample(Words(), {}, {}, 0.0), kMat);
  EXPECT_EQ(*sampler.Sample(Words(), {}, {}, 0.115), kMat);
  EXPECT_EQ(*sampler.Sample(Words(), {}, {}, 0.465), kFloor);
  EXPECT_EQ(*sampler.Sample(Words(), {}, {}, std::nextafter(1.0, 0.0)), kRainbow);
  EXPECT_EQ(*sampler.Sample(Words(), {.settings = {{"topP", 0.9}}}, {}, std::nextafter(1.0, 0.0)), kRoof);
}

TEST(Draw, RangesAreHalfOpenAndTiesGoByIds) {
  Sampler sampler;
  EXPECT_EQ(*sampler.Sample(Floats{-kInfinity, 1, 1}, {}, {}, std::nextafter(0.5, 0.0)), 1);
  EXPECT_EQ(*sampler.Sample(Floats{-kInfinity, 1, 1}, {}, {}, 0.5), 2);
}

// The published outputs of SplitMix64 for the seed 1234567, and one from a Python version of it.
TEST(Draw, IsTheTopBitsOfSplitMix64) {
  const auto top_bits = [](uint64_t bits) { return std::ldexp(static_cast<double>(bits >> 11), -53); };
  EXPECT_EQ(DrawAt(1234567, 0), top_bits(6457827717110365317U));
  EXPECT_EQ(DrawAt(1234567, 1), top_bits(3203168211198807973U));
  EXPECT_EQ(DrawAt(1234567, 4), top_bits(16408922859458223821U));
  EXPECT_EQ(DrawAt(0xffffffff, 100000), top_bits(4586842573217944903U));
  EXPECT_EQ(Inspect(Words(), {.seed = 1234567}, {Ids{0, 0}}).draw, top_bits(9817491932198370423U));
}

TEST(Temperature, ReshapesTheChances) {
  EXPECT_NEAR(Chances(Words(), {.settings = {{"temperature", 0.5}}})[kMat], 0.587, 5e-4);
  EXPECT_NEAR(Chances(Words(), {.settings = {{"temperature", 0.5}}})[kFloor], 0.164, 5e-4);
  EXPECT_NEAR(Chances(Words(), {.settings = {{"temperature", 2}}})[kMat], 0.221, 5e-4);
  EXPECT_NEAR(Chances(Words(), {.settings = {{"temperature", 2}}})[kFloor], 0.161, 5e-4);
  EXPECT_THAT(Chances({2, 1}, {.settings = {{"temperature", 1}}}), Near({0.73, 0.27}, 5e-3));
  EXPECT_THAT(Chances({2, 1}, {.settings = {{"temperature", 0.5}}}), Near({0.88, 0.12}, 5e-3));
  EXPECT_THAT(Chances({2, 1}, {.settings = {{"temperature", 2}}}), Near({0.62, 0.38}, 5e-3));
}

TEST(Temperature, MovesAPeakedListMoreThanAFlatOne) {
  const auto top_chances = [](const Floats& logits) {
    Floats chances;
    for (const double t : {0.5, 1.0, 1.5})
      chances.push_back(Chances(logits, {.settings = {{"temperature", t}}}).front());
    return chances;
  };
  EXPECT_THAT(top_chances(Peaked()), Near({0.9793, 0.8246, 0.6569}, 5e-5));
  EXPECT_THAT(top_chances(Flat()), Near({0.3046, 0.2308, 0.2082}, 5e-5));
  EXPECT_NEAR(Chances(Peaked(), {.settings = {{"temperature", 0.1}}}).front(), 1, 5e-5);
  EXPECT_NEAR(Chances(Peaked(), {}).back(), 0.002, 5e-4);
}

TEST(Temperature, ZeroTakesTheFirstTopTokenWithoutADraw) {
  const Trace trace = Inspect({1, 3, 3, 2}, {.settings = {{"temperature", 0}}}, {}, {.draw = 0.99});
  EXPECT_EQ(trace.chosen, 1);
  EXPECT_FALSE(trace.draw);
  EXPECT_THAT(trace.probabilities, ElementsAre(0, 1, 0, 0));
}

TEST(Temperature, ExtremesStayFinite) {
  for (const double tiny : {1e-10, 1e-38, 1e-300}) {
    EXPECT_THAT(Chances({50, 100, -100}, {.settings = {{"temperature", tiny}}}), ElementsAre(0, 1, 0));
    EXPECT_THAT(Chances({-50, -10, -100}, {.settings = {{"temperature", tiny}}}), ElementsAre(0, 1, 0));
  }
  EXPECT_THAT(Chances({50, -kInfinity, -100}, {.settings = {{"temperature", 1e300}}}), Near({0.5, 0, 0.5}));
  EXPECT_THAT(Chances({kMax, -kMax, kMax}, {.settings = {{"temperature", 0.5}, {"typicalP", 0.9}}}),
              Near({0.5, 0, 0.5}));
  EXPECT_EQ(Inspect({kMax, -kMax}, {}).stages[0].entropy, 0);
}

TEST(TopK, KeepsExactlyK) {
  EXPECT_THAT(Chances(Words(), {.settings = {{"topK", 3}}}),
              Near({34. / 66, 18. / 66, 14. / 66, 0, 0, 0, 0, 0}));
  EXPECT_NEAR(1 - Inspect(Flat(), {.settings = {{"topK", 3}}}).stages[1].kept_mass, 0.41, 5e-3);
  EXPECT_THAT(Chances({1, 1, 1, 1}, {.settings = {{"topK", 2}}}), ElementsAre(0.5, 0.5, 0, 0));
  EXPECT_EQ(Kept(Words(), {.settings = {{"topK", 0}}}), 8);
  EXPECT_EQ(Kept(Words(), {.settings = {{"topK", 1e18}}}), 8);
}

TEST(TopP, KeepsTheFewestThatReachP) {
  EXPECT_EQ(Kept(Words(), {.settings = {{"topP", 0.9}}}), 6);
  EXPECT_EQ(Kept(Words(), {.settings = {{"topP", 0.52}}}), 2);
  EXPECT_EQ(Kept(Words(), {.settings = {{"topP", 0.52001}}}), 3);
  EXPECT_EQ(Kept(Words(), {.settings = {{"topP", 0.66}}}), 3);
  EXPECT_EQ(Kept(Words(), {.settings = {{"topP", 0}}}), 1);
  EXPECT_EQ(Kept({0, -200}, {.settings = {{"topP", 1}}}), 2);
  EXPECT_EQ(Kept(Peaked(), {.settings = {{"topP", 0.9}}}), 2);
  EXPECT_EQ(Kept(Flat(), {.settings = {{"topP", 0.9}}}), 6);
  EXPECT_EQ(Kept(Log({0.5, 0.25, 0.125, 0.125}), {.settings = {{"topP", 0.75}}}), 2);
  EXPECT_THAT(Chances(Log({0.5, 0.3, 0.15, 0.05}), {.settings = {{"topP", 0.9}}}),
              Near({0.53, 0.32, 0.16, 0}, 5e-3));
}

TEST(Order, TemperatureChangesWhatTopPKeepsUnlessItComesLast) {
  const std::vector<std::string> last = {"topP", "temperature"};
  EXPECT_EQ(Kept(Words(), {.settings = {{"temperature", 0.5}, {"topP", 0.9}}}), 4);
  EXPECT_EQ(Kept(Words(), {.settings = {{"temperature", 2}, {"topP", 0.9}}}), 7);
  EXPECT_EQ(Kept(Words(), {.settings = {{"temperature", 0.5}, {"topP", 0.9}}, .order = last}), 6);
  EXPECT_EQ(Kept(Words(), {.settings = {{"temperature", 2}, {"topP", 0.9}}, .order = last}), 6);
}

TEST(Order, NamedStagesSwapAmongTheirOwnPlaces) {
  const Options options{.settings = {{"minP", 0}, {"temperature", 1}, {"topK", 1}, {"topP", 1}},
                        .order = {"topP", "temperature"}};
  std::vector<std::string_view> names;
  for (const TraceStage& stage : Inspect(Words(), options).stages) names.push_back(stage.name);
  EXPECT_THAT(names, ElementsAre("model", "topP", "topK", "temperature", "minP"));
  EXPECT_THAT(Refusal(Words(), {.order = {"top_p"}}), HasSubstr("top_p"));
  EXPECT_THAT(Refusal(Words(), {.settings = {{"top_p", 1}}}), HasSubstr("top_p"));
}

TEST(Conformal, TakesPFromTheEntropysBin) {
  const std::vector<ConformalBin> bins = {{.max_entropy = 1.2, .top_p = 0.5},
                                          {.max_entropy = 2, .top_p = 0.7}};
  EXPECT_EQ(Kept(Log({0.6, 0.4}), WithBins(bins)), 1);         // 0.97 bits
  EXPECT_EQ(Kept(Log({0.5, 0.25, 0.25}), WithBins(bins)), 2);  // 1.5 bits
  EXPECT_EQ(Kept(Words(), WithBins(bins)), 4);                 // 2.6 bits, past the last bin
}

TEST(Thresholds, CutOnlyWhatIsBelowThem) {
  EXPECT_EQ(Kept(Words(), {.settings = {{"minP", 0.25}}}), 5);  // 8.5%
  EXPECT_EQ(Kept(Log({0.5, 0.25, 0.125, 0.125}), {.settings = {{"minP", 0.5}}}), 2);
  EXPECT_EQ(Kept({1, 1, 0}, {.settings = {{"minP", 1}}}), 2);
  EXPECT_EQ(Kept(Words(), {.settings = {{"minP", 0}}}), 8);
  EXPECT_EQ(Kept(Words(), {.settings = {{"epsilonCutoff", 0.07}}}), 6);
  EXPECT_EQ(Kept(Words(), {.settings = {{"epsilonCutoff", 0.9}}}), 1);
  EXPECT_EQ(Kept(Words(), {.settings = {{"etaCutoff", 0.1}}}), 6);   // sqrt(0.1) * exp(-1.815) is 5.1%
  EXPECT_EQ(Kept(Words(), {.settings = {{"etaCutoff", 0.01}}}), 8);  // 1%
}

// The entropy is 1.61 nats, and the surprises are 0.92 and 2.12.
TEST(Typical, CanCutTheTopToken) {
  EXPECT_THAT(Chances(Log({0.4, 0.12, 0.12, 0.12, 0.12, 0.12}), {.settings = {{"typicalP", 0.4}}}),
              Near({0, 0.25, 0.25, 0.25, 0.25, 0}));
}

TEST(Penalties, RepetitionShrinksPositiveLogitsAndGrowsNegativeOnes) {
  const Options options = {.settings = {{"repetitionPenalty", 1.5}, {"temperature", 0}}};
  EXPECT_EQ(Inspect({-1.0, -1.2}, options, {Ids{0}}).chosen, 1);
  const Trace trace = Inspect({3, -1}, options, {.tokens = Ids{0, 0, 1}, .prompt_length = 3});
  EXPECT_EQ(trace.stages[1].top[0].logit, 2);
  EXPECT_EQ(trace.stages[1].top[1].logit, -1.5);
}

TEST(Penalties, FrequencyAndPresenceCountOnlyWhatFollowsThePrompt) {
  const Ids text = {0, 0, 1, 1, 2};
  const History history{.tokens = text, .prompt_length = 2};
  const Options halving = {.settings = {{"frequencyPenalty", std::log(2)}}};
  EXPECT_THAT(Chances({0, 0, 0}, halving, history), Near({4. / 7, 1. / 7, 2. / 7}));
  EXPECT_THAT(Chances({0, 0, 0}, {.settings = {{"presencePenalty", std::log(2)}}}, history),
              Near({0.5, 0.25, 0.25}));
  EXPECT_THAT(Chances({0, 0}, halving, {.tokens = Ids{0}, .prompt_length = 5}), Near({0.5, 0.5}));
  EXPECT_THAT(Chances({0, 0, 0}, {.settings = {{"frequencyPenalty", -1e308}}}, history), Near({0, 0.5, 0.5}));
}

TEST(Penalties, NoRepeatNgramAndBiasBanTokens) {
  EXPECT_THAT(Chances({0, 0, 0}, {.settings = {{"noRepeatNgramSize", 2}}}, {Ids{0, 1, 2, 0}}),
              Near({0.5, 0, 0.5}));
  EXPECT_THAT(Chances({0, 0}, {.settings = {{"noRepeatNgramSize", 1e12}}}, {Ids{0, 0}}), Near({0.5, 0.5}));
  const std::vector<TokenBias> biases = {{0, -kInfinity}, {1, std::log(3)}, {3, 100}};
  EXPECT_THAT(Chances({0, 0, 0, -kInfinity}, WithBiases(biases)), Near({0, 0.75, 0.25, 0}));
}

TEST(Trace, ListsEachStageWithTheTokensThatItCut) {
  const Trace trace = Inspect(Words(), {.settings = {{"topK", 3}, {"topP", 0.7}}}, {}, {.top = 4});
  ASSERT_EQ(trace.stages.size(), 3);
  EXPECT_EQ(trace.stages[0].name, "model");
  EXPECT_NEAR(trace.stages[0].top[3].cumulative, 0.78, 1e-6);
  EXPECT_NEAR(trace.stages[1].kept_mass, 0.66, 1e-6);
  const TraceStage& top_p = trace.stages[2];
  EXPECT_EQ(top_p.name, "topP");
  EXPECT_NEAR(top_p.kept_mass, 52. / 66, 1e-6);
  ASSERT_EQ(top_p.top.size(), 3);
  EXPECT_NEAR(top_p.top[0].probability, 34. / 52, 1e-6);
  EXPECT_THAT(top_p.top[2], testing::FieldsAre(kSofa, Words()[kSofa], 0, 1, false));
}

TEST(Describe, GivesTheModelsOwnFigures) {
  const TokenStats stats = *Sampler().Describe(Log({0.25, 0.5, 0.25, 0}), 2, 10);
  EXPECT_NEAR(stats.logprob, std::log(0.25), 1e-6);
  EXPECT_EQ(stats.rank, 2);
  EXPECT_NEAR(stats.cumulative, 1, 1e-6);
  EXPECT_NEAR(stats.entropy, 1.5, 1e-6);
  EXPECT_NEAR(std::exp2(stats.entropy), 2.8, 0.05);
  ASSERT_EQ(stats.top_logprobs.size(), 3);
  EXPECT_EQ(stats.top_logprobs[1].id, 0);

  const TokenStats impossible = *Sampler().Describe(Log({0, 1, 0}), 2);
  EXPECT_EQ(impossible.logprob, -kInfinity);
  EXPECT_EQ(impossible.rank, 2);
}

TEST(Refusals, NameTheOption) {
  EXPECT_THAT(Refusal(Words(), {.settings = {{"temperature", -1}}}), HasSubstr("temperature"));
  EXPECT_THAT(Refusal(Words(), {.settings = {{"temperature", kInfinity}}}), HasSubstr("temperature"));
  EXPECT_THAT(Refusal(Words(), {.settings = {{"topK", 2.5}}}), HasSubstr("topK"));
  EXPECT_THAT(Refusal(Words(), {.settings = {{"topK", -1}}}), HasSubstr("topK"));
  EXPECT_THAT(Refusal(Words(), {.settings = {{"topP", kNan}}}), HasSubstr("topP"));
  EXPECT_THAT(Refusal(Words(), {.settings = {{"minP", 1.1}}}), HasSubstr("minP"));
  EXPECT_THAT(Refusal(Words(), WithBins({})), HasSubstr("conformal"));
  EXPECT_THAT(Refusal(Words(), WithBins({{2, 0.5}, {1, 0.5}})), HasSubstr("rising"));
  EXPECT_THAT(Refusal(Words(), {.order = {"topK", "topK"}}), HasSubstr("order"));
  EXPECT_THAT(Refusal(Words(), {.settings = {{"repetitionPenalty", 0}}}), HasSubstr("repetitionPenalty"));
  EXPECT_THAT(Refusal(Words(), WithBiases({{8, 1}})), HasSubstr("logitBias"));
  EXPECT_THAT(Refusal(Words(), WithBiases({{0, kNan}})), HasSubstr("logitBias"));
  EXPECT_THAT(Refusal(Words(), {}, {Ids{-1}}), HasSubstr("history"));
  EXPECT_THAT(Refusal(Words(), {}, {}, 1.0), HasSubstr("draw"));
  EXPECT_THAT(Refusal({0, 0}, {.settings = {{"noRepeatNgramSize", 1}}}, {Ids{0, 1}}),
              HasSubstr("noRepeatNgramSize bans every token"));
  for (const Floats& logits : {Floats{}, Floats{0, kNan}, Floats{0, kInfinity}, Floats{-kInfinity}}) {
    EXPECT_THAT(Refusal(logits, {}), HasSubstr("logits"));
  }
}

}  // namespace
}  // namespace nextword
