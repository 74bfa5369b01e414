// A long text that has the model to itself is read in passes that stop between layers.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "transformer_bench.h"

namespace nextword {
namespace {

using Owned = std::unique_ptr<Session>;

constexpr int kBudget = 12;
constexpr int kLength = 200;

class LongPassTest : public testing::TestWithParam<std::string> {
 protected:
  void ExpectRightLogits(Session& session) {
    bench.Await(session, kBudget);
    Sequence sequence;
    EXPECT_TRUE(std::ranges::equal(session.logits(),
                                   ReadTokens(*fresh.loaded.model, sequence, session.tokens()).back()));
  }

  // Leaves the session with a pass under way, from at least this far in.
  std::unique_ptr<Session> StartAndPause(const Tokens& text, int after) {
    std::unique_ptr<Session> session = bench.Start(text);
    for (int read = -1; read < after || read != session->read().size();) {
      read = session->read().size();
      if (*session->Request()) {
        ADD_FAILURE() << "no pass stopped between layers";
        break;
      }
      bench.engine.RunPass(kBudget);
    }
    return session;
  }

  TransformerBench bench{GetParam()};
  TransformerBench fresh{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(All, LongPassTest, testing::Values("llama", "gpt2", "lfm2"),
                         [](const auto& info) { return info.param; });

TEST_P(LongPassTest, ReadsEachTokenOnceInTurnsThatKeepToTheBudget) {
  const auto session = bench.Start(Text(kLength, 1));
  int work = 0;
  int longest_pass = 0;
  while (!*session->Request()) {
    const int before = session->read().size();
    const int done = bench.engine.RunPass(kBudget);
    EXPECT_LE(done, kBudget);
    work += done;
    longest_pass = std::max(longest_pass, session->read().size() - before);
  }
  EXPECT_EQ(work, kLength);
  EXPECT_GE(longest_pass, 2 * kBudget);
  EXPECT_EQ(session->reused_tokens(), 0);
  ExpectRightLogits(*session);
}

TEST_P(LongPassTest, ANewcomerIsServedInTheNextTurn) {
  const auto session = StartAndPause(Text(kLength, 1), 60);
  const auto newcomer = bench.Start(Text(3, 2));
  ASSERT_FALSE(*newcomer->Request());
  bench.engine.RunPass(kBudget);
  EXPECT_TRUE(newcomer->ready());
  ExpectRightLogits(*newcomer);
  ExpectRightLogits(*session);
}

TEST_P(LongPassTest, NothingSeesAnUnfinishedPass) {
  const std::map<std::string, std::function<void(Owned&)>> events = {
      {"fork", [&](Owned& text) { ExpectRightLogits(*std::make_unique<Session>(*text)); }},
      {"append", [](Owned& text) { text->Push(1); }},
      {"cut before", [](Owned& text) { text->Truncate(text->read().size() - 3); }},
      {"cut within",
       [](Owned& text) {
         text->Truncate(text->read().size() + 3);
         EXPECT_TRUE(text->Append(Text(60, 99)).ok());
       }},
      {"abort and retry",
       [&](Owned& text) {
         text->KeepPrefix();
         const Tokens tokens(text->tokens().begin(), text->tokens().end());
         text.reset();
         text = bench.Start(tokens);
       }},
  };
  unsigned seed = 0;
  for (const auto& [name, event] : events) {
    for (const int after : {40, 100}) {
      SCOPED_TRACE(name);
      Owned session = StartAndPause(Text(kLength, ++seed), after);
      event(session);
      ExpectRightLogits(*session);
    }
  }
}

TEST_P(LongPassTest, ADroppedTextLeavesNoMemoryBehind) {
  StartAndPause(Text(kLength, 1), 60).reset();
  EXPECT_EQ(bench.loaded.model->kv_cache()->bytes_in_use(), 0U);
}

TEST_P(LongPassTest, ATextThatFillsTheCacheIsStillRead) {
  TransformerBench tight(GetParam(), {.context_length = kLength, .kv_capacity = kLength});
  const auto session = tight.Start(Text(kLength, 1));
  EXPECT_EQ(tight.Await(*session, kBudget), kLength);
}

TEST(LongPass, IsNotForAModelThatWouldHaveToCopyItsState) {
  TransformerBench bench("qwen35");
  const auto session = bench.Start(Text(kLength, 1));
  for (int read = 0; !*session->Request();) {
    read += bench.engine.RunPass(kBudget);
    ASSERT_EQ(session->read().size(), read);
  }
}

}  // namespace
}  // namespace nextword
