#include "decoding/engine.h"

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "decoding/session.h"
#include "gtest/gtest.h"
#include "model/table_model.h"
#include "paged_model.h"

namespace nextword {
namespace {

std::vector<TokenId> Text(int length, unsigned seed, int alphabet = PagedModel::kVocabSize) {
  std::minstd_rand random(seed + 1);
  std::vector<TokenId> tokens(length);
  for (TokenId& token : tokens) token = static_cast<TokenId>(random() / 256 % alphabet);
  return tokens;
}

struct Bench {
  explicit Bench(int max_pages = 1000) : model(256, max_pages) {}

  std::unique_ptr<Session> Start(const std::vector<TokenId>& prompt) {
    return *Session::Create(engine, prompt);
  }

  // Runs passes until the session is ready, and checks its logits.
  void Await(Session& session, int budget = 16) {
    for (int passes = 0; !*session.Request(); ++passes) {
      ASSERT_LT(passes, 10000) << "the session starves";
      engine.RunPass(budget);
    }
    ASSERT_TRUE(std::ranges::equal(session.logits(), PagedModel::LogitsAfter(session.tokens())));
  }

  PagedModel model;
  TableModel letters = *MakeTableModel({{TableRow{}}});
  Engine engine{model, *letters.tokenizer};
};

TEST(Engine, SessionsShareOnePass) {
  Bench bench;
  const auto first = bench.Start(Text(3, 1));
  const auto second = bench.Start(Text(4, 2));
  ASSERT_FALSE(*second->Request());
  bench.Await(*first);
  EXPECT_TRUE(second->ready());
  EXPECT_EQ(bench.model.passes, 1);
}

TEST(Engine, LongPromptDoesNotHoldUpShortOne) {
  Bench bench;
  const auto slow = bench.Start(Text(250, 1));
  const auto quick = bench.Start(Text(8, 2));
  ASSERT_FALSE(*slow->Request());
  bench.Await(*quick);
  EXPECT_EQ(bench.model.passes, 1);
  EXPECT_EQ(bench.model.tokens_read, 16);
}

TEST(Engine, MoreSessionsThanTheBudgetTakeTurns) {
  Bench bench;
  std::vector<std::unique_ptr<Session>> sessions(12);
  for (TokenId i = 0; i < 12; ++i) sessions[i] = bench.Start({i});
  for (int pass = 0; pass < 30; ++pass) {
    for (const auto& session : sessions) {
      if (session->ready()) session->Push(0);
      ASSERT_FALSE(*session->Request());
    }
    bench.engine.RunPass(4);
  }
  for (const auto& session : sessions) EXPECT_EQ(session->size() + (session->ready() ? 1 : 0), 11);
}

TEST(Engine, ConcurrentCallsReadTheirCommonPromptOnce) {
  Bench bench;
  std::vector<std::unique_ptr<Session>> sessions(8);
  for (auto& session : sessions) {
    session = bench.Start(Text(100, 1));
    ASSERT_FALSE(*session->Request());
  }
  for (const auto& session : sessions) bench.Await(*session);
  EXPECT_EQ(bench.model.tokens_read, 100 + 7);
  EXPECT_EQ(sessions.back()->reused_tokens(), 99);
}

TEST(Engine, LaterCallReusesAKeptPrefix) {
  Bench bench;
  std::vector<TokenId> prompt = Text(100, 1);
  auto session = bench.Start(prompt);
  bench.Await(*session);
  session->KeepPrefix();
  session.reset();

  prompt[70] ^= 1;
  session = bench.Start(prompt);
  bench.Await(*session);
  EXPECT_EQ(session->reused_tokens(), 70);
  EXPECT_EQ(bench.model.tokens_read, 100 + 30);
}

TEST(Engine, KeptPrefixesHoldBoundedMemory) {
  Bench bench;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const auto session = bench.Start(Text(128, seed));
    bench.Await(*session);
    session->KeepPrefix();
  }
  EXPECT_LE(bench.model.pages_in_use(), 4 + 32);
}

TEST(Engine, ForkReadsAndCopiesNothing) {
  Bench bench;
  const auto parent = bench.Start(Text(200, 1));
  bench.Await(*parent);
  Session fork(*parent);
  bench.Await(fork);
  EXPECT_EQ(bench.model.tokens_read, 200);
  EXPECT_EQ(bench.model.pages_in_use(), PagesFor(200));
}

TEST(Engine, IdleSessionGivesUpPagesAndLosesNothing) {
  Bench bench(8);
  const auto idle = bench.Start(Text(200, 1));
  const auto busy = bench.Start(Text(200, 2));
  bench.Await(*idle);
  bench.Await(*busy);
  bench.Await(*idle);
  EXPECT_EQ(bench.model.tokens_read, 400) << "its logits stay";
  idle->Push(3);
  bench.Await(*idle);
  EXPECT_EQ(bench.model.tokens_read, 601);
}

TEST(Engine, TextThatCanNeverFitIsAnErrorAndHarmsNoOther) {
  Bench bench(2);
  const auto session = bench.Start(Text(100, 1));
  absl::StatusOr<bool> ready;
  while ((ready = session->Request()).ok()) bench.engine.RunPass(16);
  EXPECT_TRUE(absl::IsResourceExhausted(ready.status()));
  EXPECT_FALSE(bench.engine.busy());
  bench.Await(*bench.Start(Text(60, 2)));
}

TEST(Engine, RefusesBadTokensAndLongTexts) {
  Bench bench;
  const auto session = bench.Start({1, 2});
  EXPECT_TRUE(absl::IsInvalidArgument(session->Append(std::vector{1, PagedModel::kVocabSize})));
  EXPECT_EQ(session->Append(Text(255, 1)).message(), "The text needs 257 tokens, but the context holds 256.");
  EXPECT_EQ(session->size(), 2);
  EXPECT_TRUE(absl::IsInvalidArgument(Session::Create(bench.engine, {}).status()));
}

TEST(Engine, ReadingAheadYieldsToOtherWorkAndServesALaterSession) {
  Bench bench;
  const auto ahead = bench.Start(Text(100, 1));
  const auto urgent = bench.Start(Text(4, 2));
  ASSERT_FALSE(*urgent->Request());
  EXPECT_FALSE(ahead->ReadAhead(16));
  bench.Await(*urgent);
  while (ahead->ReadAhead(16)) EXPECT_FALSE(bench.engine.busy());
  EXPECT_EQ(bench.model.tokens_read, 4 + 100);
  bench.Await(*bench.Start(Text(103, 1)));
  EXPECT_EQ(bench.model.tokens_read, 4 + 103);
}

TEST(Engine, RightGuessesNeedNoFurtherPass) {
  Bench bench;
  const auto session = bench.Start({1});
  session->Guess(std::vector{2, 3, 4});
  bench.Await(*session);
  for (const TokenId token : {2, 3}) {
    EXPECT_TRUE(session->Push(token));
    bench.Await(*session);
  }
  EXPECT_EQ(bench.model.passes, 1);
  EXPECT_FALSE(session->Push(5));
  bench.Await(*session);
}

// Two letters make common prefixes and right guesses frequent. Eight pages hold just one full context.
TEST(Engine, AnyMixOfEditsGivesTheLogitsOfAFreshSession) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    Bench bench(seed % 2 == 0 ? 8 : 40);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    std::vector<std::unique_ptr<Session>> sessions(6);
    for (auto& session : sessions) session = bench.Start(Text(1 + below(200), below(3), 2));

    for (int step = 0; step < 300; ++step) {
      auto& session = sessions[below(6)];
      const std::vector<TokenId> text = Text(below(4) == 0 ? below(90) : below(4), below(9), 2);
      switch (below(7)) {
        case 0:
          ASSERT_TRUE(
              session->Append(std::span(text).first(std::min<size_t>(text.size(), session->room()))).ok());
          break;
        case 1:
          session->Truncate(1 + below(session->size()));
          break;
        case 2:
          session = std::make_unique<Session>(*sessions[below(6)]);
          break;
        case 3:
          session->Guess(text);
          break;
        case 4:
          session->KeepPrefix();
          break;
        case 5:
          ASSERT_TRUE(session->Request().ok());
          break;
        default:
          ASSERT_NO_FATAL_FAILURE(bench.Await(*session, 1 + below(40))) << "seed " << seed;
      }
    }
  }
}

TEST(Engine, TextsThatOutgrowTheCacheTogetherAllFinishWithoutThrashing) {
  Bench bench(9);
  std::vector<std::unique_ptr<Session>> sessions(6);
  for (TokenId i = 0; i < 6; ++i) sessions[i] = bench.Start({i});
  while (!sessions.empty()) {
    ASSERT_LT(bench.model.passes, 2000);
    for (const auto& session : sessions) {
      if (session->ready()) {
        bench.Await(*session);
        session->Push(session->size() % 7);
      }
      ASSERT_TRUE(session->Request().ok());
    }
    std::erase_if(sessions, [](const auto& session) { return session->size() == 200; });
    bench.engine.RunPass(32);
  }
  EXPECT_LT(bench.model.tokens_read, 3 * 6 * 200);
}

}  // namespace
}  // namespace nextword
