// The engine on real forward passes of the hybrids, whose layers keep more than keys and values.
#include <algorithm>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "engine_bench.h"
#include "gtest/gtest.h"
#include "model/snapshots.h"
#include "model/synthetic_model.h"
#include "transformer_bench.h"

namespace nextword {
namespace {

Tokens First(const Tokens& text, int length) { return {text.begin(), text.begin() + length}; }

class HybridTest : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(All, HybridTest, testing::Values("lfm2", "qwen35"),
                         [](const auto& info) { return info.param; });

// Two letters make common prefixes and right guesses frequent. Every other run has room for just one context.
TEST_P(HybridTest, AnyMixOfEditsGivesTheBitsOfAFreshModel) {
  constexpr int kContext = 160;
  const TransformerBench fresh(GetParam());
  const auto fresh_logits = [&](std::span<const TokenId> tokens) {
    Sequence sequence;
    return ReadTokens(*fresh.loaded.model, sequence, tokens).back();
  };
  for (unsigned seed = 0; seed < 6; ++seed) {
    TransformerBench hybrid(GetParam(),
                            {.context_length = kContext, .kv_capacity = kContext * (seed % 2 == 0 ? 1 : 8)},
                            seed % 3 == 0 ? 50000 : 1 << 30);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    std::vector<std::unique_ptr<Session>> sessions(5);
    for (auto& session : sessions) session = hybrid.Start(Text(1 + below(kContext - 20), below(3), 2));

    for (int step = 0; step < 250; ++step) {
      auto& session = sessions[below(5)];
      const Tokens text = Text(std::min(session->room(), below(4) == 0 ? below(70) : below(5)), below(9), 2);
      const auto check = [&] {
        hybrid.Await(*session, 1 + below(60));
        ASSERT_TRUE(std::ranges::equal(session->logits(), fresh_logits(session->tokens())))
            << "seed " << seed << ", step " << step;
      };
      switch (below(8)) {
        case 0:
          ASSERT_TRUE(session->Append(text).ok());
          break;
        case 1:
          session->Truncate(std::max(1, session->size() - below(below(2) == 0 ? 4 : 90)));
          break;
        case 2:
          session = std::make_unique<Session>(*sessions[below(5)]);
          break;
        case 3:
          session->Guess(text);
          ASSERT_NO_FATAL_FAILURE(check());
          for (const TokenId token : First(text, below(static_cast<int>(text.size()) + 1)))
            session->Push(token);
          if (session->room() > 0) session->Push(below(2));
          break;
        case 4:
          session->KeepPrefix();
          break;
        case 5:
          ASSERT_TRUE(session->Request().ok());
          break;
        case 6:
          session = hybrid.Start(Text(1 + below(kContext - 20), below(3), 2));
          break;
        default:
          ASSERT_NO_FATAL_FAILURE(check());
      }
    }
  }
}

// Qwen's template drops the empty thought at the end of an earlier turn's prompt.
TEST_P(HybridTest, AChatsNextTurnReadsOnFromNearTheLastPromptsEnd) {
  for (const int length : {96, 99, 104, 127}) {
    TransformerBench hybrid(GetParam());
    const Tokens prompt = Text(length, 1);
    const Tokens reply = Text(150, 2);
    hybrid.Call(prompt, reply);
    const int read = hybrid.Call(First(prompt, length - 4) + Tokens{99} + reply);
    EXPECT_LE(read - 151, GetParam() == "lfm2" ? 0 : 35) << length;
  }
}

TEST_P(HybridTest, AKeystrokeReadsOnlyTheLastWordAgain) {
  TransformerBench hybrid(GetParam());
  const Tokens text = Text(300, 1);
  hybrid.Call(First(text, 200) + Tokens{99}, Text(6, 2));
  hybrid.Call(First(text, 200) + Tokens{98}, Text(6, 2));
  for (int length = 201; length < 290; ++length) {
    for (const TokenId typed : {97, 98, 99})
      EXPECT_LE(hybrid.Call(First(text, length) + Tokens{typed}, Text(6, 2)), 3) << length;
  }
  EXPECT_LE(hybrid.Call(First(text, 285) + Tokens{96}), 40);
}

TEST_P(HybridTest, PromptsThatShareAStartSoonReadOnlyTheirOwnEnds) {
  TransformerBench hybrid(GetParam());
  const auto ask = [&](TokenId question) {
    return hybrid.Call(Text(110, 1) + Tokens(90, question), Text(20, 2));
  };
  ask(90);
  ask(91);
  EXPECT_EQ(ask(92), 90);
  EXPECT_EQ(ask(93), 90);
}

TEST_P(HybridTest, AWrongGuessCostsAtMostTheRightOnesBeforeIt) {
  TransformerBench hybrid(GetParam());
  const auto session = hybrid.Start(Text(50, 1));
  for (int round = 0; round < 30; ++round) {
    session->Guess(std::vector{2, 3, 4});
    EXPECT_LE(hybrid.Await(*session, 64), round == 0 ? 53 : 1 + 1 + 3);
    EXPECT_TRUE(session->Push(2));
    EXPECT_FALSE(session->Push(5));
  }
}

TEST(SnapshotsTest, DecodingWorksInPlace) {
  TransformerBench hybrid("qwen35");
  const auto session = hybrid.Start(Text(40, 1));
  hybrid.Await(*session);
  const KvPage* state = session->read().snapshots.back().state.get();
  for (int i = 0; i < 20; ++i) {
    session->Push(1);
    hybrid.Await(*session);
    EXPECT_EQ(session->read().snapshots.back().state.get(), state);
  }
}

}  // namespace
}  // namespace nextword
