#include "decoding/speculation.h"

#include <memory>
#include <vector>

#include "decoding/generation.h"
#include "engine_bench.h"
#include "gtest/gtest.h"

namespace nextword {
namespace {

TEST(LookUpGuesses, CopiesWhatFollowedTheLongestMatch) {
  const Tokens run = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  EXPECT_EQ(LookUpGuesses(run + Tokens{10, 11, 12, 13, 7, 8, 9, 0} + run, 3, 7), (Tokens{10, 11, 12}));
}

TEST(LookUpGuesses, RisksOnlyOneUntilTheMatchIsLong) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 3, 4, 5, 6, 1, 2, 3}, 3, 7), Tokens{4});
  const Tokens run = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_EQ(LookUpGuesses(run + Tokens{9, 10, 11} + run, 3, 7), Tokens{9});
}

TEST(LookUpGuesses, PrefersTheLatestOfEqualMatches) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 3, 4, 1, 2, 3, 5, 1, 2, 3}, 3, 1), Tokens{5});
}

TEST(LookUpGuesses, IgnoresShortMatches) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 3, 1, 2}, 3, 7), Tokens{});
  EXPECT_EQ(LookUpGuesses(Tokens{1}, 3, 7), Tokens{});
}

TEST(LookUpGuesses, FollowsALoopPastTheEnd) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2}, 3, 5), (Tokens{1, 2, 1, 2, 1}));
}

// How many guesses the first of `texts` makes. Each repeats one token, after `run` of it in its prompt.
int GuessesMade(Bench::Options model, int texts, int run, int steps = 40) {
  Bench bench(model);
  GenerationOptions options{.max_tokens = steps, .ignore_eos = true, .speculation = Speculation::kLookup};
  options.sampling.settings = {{.stage = "logitBias", .biases = {{1, 1000}}}};
  std::vector<std::unique_ptr<Session>> sessions;
  std::vector<std::unique_ptr<Generation>> generations;
  for (int text = 0; text < texts; ++text) {
    sessions.push_back(bench.Start(Tokens{2 + text} + Tokens(run, 1)));
    generations.push_back(*Generation::Start(bench.decoder(), *sessions.back(), options));
  }
  while (!generations[0]->done()) {
    for (const auto& generation : generations) {
      while (!generation->done() && *generation->Prepare()) EXPECT_EQ(generation->Advance()->id, 1);
    }
    bench.engine.RunPass(64);
  }
  return generations[0]->outcome().usage.guessed;
}

TEST(Lookup, StandsDownWhileTextsSharePasses) {
  EXPECT_GT(GuessesMade({}, 1, 1), 20);
  EXPECT_EQ(GuessesMade({}, 2, 1), 0);
}

TEST(Lookup, WantsALongerMatchOfAModelThatRewindsOnlyToSnapshots) {
  EXPECT_GT(GuessesMade({}, 1, 6, 4), 0);
  EXPECT_EQ(GuessesMade({.stride = 16}, 1, 6, 4), 0);
  EXPECT_GT(GuessesMade({.stride = 16}, 1, 15, 4), 0);
}

TEST(Lookup, WantsALongerMatchBeforeAHighDraw) {
  const Bench bench;
  EXPECT_GT(MinMatch(bench.model, 0.9), MinMatch(bench.model, 0.1));
}

TEST(GuessBudget, GrowsWhileGuessesStand) {
  GuessBudget budget;
  for (const int limit : {3, 7, 15, 15}) {
    EXPECT_EQ(budget.limit(), limit);
    budget.Record(limit, limit);
  }
}

TEST(GuessBudget, BacksOffWhileGuessesMissButKeepsTrying) {
  GuessBudget budget;
  int wasted = 0;
  for (int pass = 0; pass < 256; ++pass) {
    wasted += budget.limit();
    budget.Record(budget.limit(), 0);
  }
  EXPECT_GE(wasted, 6);
  EXPECT_LE(wasted, 12);
}

}  // namespace
}  // namespace nextword
