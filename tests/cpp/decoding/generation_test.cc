#include "decoding/generation.h"

#include <memory>
#include <vector>

#include "engine_bench.h"
#include "gtest/gtest.h"

namespace nextword {
namespace {

// A greedy text whose first logits are ready.
struct Writer {
  Writer(Bench& bench, const Tokens& prompt, int max_tokens) : session(bench.Start(prompt)) {
    GenerationOptions options{.max_tokens = max_tokens, .ignore_eos = true};
    options.sampling.settings = {{.stage = "temperature", .number = 0}};
    generation = *Generation::Start(bench.decoder(), *session, options);
    bench.Await(*session);
  }

  Tokens AdvanceAlone(int passes) const {
    Tokens ids;
    for (const Step& step : generation->AdvanceAlone(16, [&] { return passes-- > 0; }))
      ids.push_back(step.id);
    return ids;
  }

  std::unique_ptr<Session> session;
  std::unique_ptr<Generation> generation;
};

Tokens GreedyAfter(const Tokens& prompt, int count) {
  Tokens ids;
  while (std::ssize(ids) < count) {
    const auto logits = PagedModel::LogitsAfter(prompt + ids);
    ids.push_back(static_cast<TokenId>(std::ranges::max_element(logits) - logits.begin()));
  }
  return ids;
}

TEST(AdvanceAlone, TakesTheStepsThatItsPassesAllowAndThenWaitsForTheNext) {
  Bench bench;
  const Writer writer(bench, Text(5, 1), 10);
  const Tokens first = writer.AdvanceAlone(3);
  EXPECT_EQ(first, GreedyAfter(Text(5, 1), 4));
  EXPECT_TRUE(bench.engine.busy());
  EXPECT_EQ(first + writer.AdvanceAlone(100), GreedyAfter(Text(5, 1), 10));
  EXPECT_TRUE(writer.generation->done());
}

TEST(AdvanceAlone, NeverRunsAheadOfAnotherText) {
  Bench bench;
  const Writer writer(bench, Text(5, 1), 10);
  const std::unique_ptr<Session> other = bench.Start(Text(5, 2));
  ASSERT_FALSE(*other->Request());
  EXPECT_EQ(writer.AdvanceAlone(100).size(), 1U);

  // The other is no longer waiting after a shared pass, but may be about to.
  bench.engine.RunPass(16);
  ASSERT_TRUE(other->ready());
  EXPECT_EQ(writer.AdvanceAlone(100).size(), 1U);

  bench.engine.RunPass(16);
  EXPECT_EQ(writer.AdvanceAlone(100).size(), 8U);
}

TEST(AdvanceAlone, KeepsItsStepsAndLeavesAFailureToTheNextCall) {
  Bench bench({.max_pages = 1});
  const Writer writer(bench, Text(kPageTokens - 2, 1), 10);
  EXPECT_EQ(writer.AdvanceAlone(100), GreedyAfter(Text(kPageTokens - 2, 1), 3));
  ASSERT_FALSE(*writer.generation->Prepare());
  bench.engine.RunPass(16);
  EXPECT_TRUE(absl::IsResourceExhausted(writer.generation->Prepare().status()));
}

}  // namespace
}  // namespace nextword
