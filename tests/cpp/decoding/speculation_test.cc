#include "decoding/speculation.h"

#include <vector>

#include "gtest/gtest.h"

namespace nextword {
namespace {

using Tokens = std::vector<TokenId>;

TEST(LookUpGuesses, CopiesWhatFollowedTheLongestMatch) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 3, 4, 5, 6, 7, 8, 9, 2, 3, 4, 0, 1, 2, 3, 4}, 7),
            (Tokens{5, 6, 7, 8}));
}

TEST(LookUpGuesses, PrefersTheLatestOfEqualMatches) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 3, 4, 1, 2, 3, 5, 1, 2, 3}, 1), Tokens{5});
}

TEST(LookUpGuesses, IgnoresShortMatches) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 3, 1, 2}, 7), Tokens{});
  EXPECT_EQ(LookUpGuesses(Tokens{1}, 7), Tokens{});
}

TEST(LookUpGuesses, FollowsALoopPastTheEnd) {
  EXPECT_EQ(LookUpGuesses(Tokens{1, 2, 1, 2, 1, 2, 1, 2}, 5), (Tokens{1, 2, 1, 2, 1}));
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
