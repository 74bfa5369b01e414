// The matcher on programs written by hand and at random. The compiler's programs are tested in
// tests/lib/constraint.
#include "constraint/matcher.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "constraint/program.h"
#include "support/noise.h"

namespace nextword {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int kReturn = Program::kReturn;
constexpr int kNoLimit = Matcher::kNever;

// A token that starts with '<' is a control token.
class Words : public Tokenizer {
 public:
  explicit Words(std::vector<std::string> words) : words_(std::move(words)) {}

  int size() const override { return static_cast<int>(words_.size()); }
  std::string_view Bytes(TokenId token) const override {
    return token < size() ? words_[token] : std::string_view();
  }
  bool IsControl(TokenId token) const override { return Bytes(token).starts_with('<'); }
  std::vector<TokenId> Encode(std::string_view /*text*/, bool /*special*/) const override { return {}; }
  std::vector<TokenId> EncodeContinuation(std::string_view /*text*/) const override { return {}; }
  std::string Decode(std::span<const TokenId> /*tokens*/) const override { return {}; }
  std::optional<TokenId> prompt_prefix() const override { return {}; }
  std::optional<TokenId> start_of_text() const override { return {}; }
  std::span<const TokenId> end_tokens() const override { return {}; }

  // With spare rows, as some models have.
  std::shared_ptr<TokenTrie> Trie() const { return std::make_shared<TokenTrie>(*this, size() + 3); }

  std::vector<std::string> Allowed(const Matcher& matcher, int tokens_left) const {
    std::vector<uint32_t> mask(matcher.mask_words(), ~0U);
    matcher.FillMask(mask, tokens_left);
    std::vector<std::string> allowed;
    for (int id = 0; id < 32 * matcher.mask_words(); ++id) {
      if (((mask[id / 32] >> (id % 32)) & 1) != 0) allowed.emplace_back(Bytes(id));
    }
    return allowed;
  }

  std::vector<std::string> AllowedOneByOne(const Matcher& matcher, int tokens_left) const {
    std::vector<std::string> allowed;
    for (const std::string& word : words_) {
      Matcher after = matcher;
      if (word.empty() || word.starts_with('<') || !after.Accept(word)) continue;
      if (after.TokensToClose() < tokens_left) allowed.push_back(word);
    }
    return allowed;
  }

 private:
  std::vector<std::string> words_;
};

// Node 1 is the start.
struct Graph {
  int Node() { return nodes++; }

  void Add(int from, int to, Program::Kind kind, int a = 0, int b = 0, Program::Role role = Program::kPlain) {
    edges.push_back({from, to, kind, role, a, b});
  }

  void Text(int from, std::string_view text, int to, Program::Role role = Program::kPlain) {
    for (size_t i = 0; i < text.size(); ++i) {
      const int next = i + 1 == text.size() ? to : Node();
      Add(from, next, Program::kBytes, static_cast<uint8_t>(text[i]), static_cast<uint8_t>(text[i]), role);
      from = next;
    }
  }

  // Up to `most` bytes from `low` to `high`, or any number if `most` is 0.
  void Run(int from, char low, char high, int most, int to) {
    const int loop = Node();
    const int gate = most > 0 ? Node() : loop;
    if (most > 0) Add(loop, gate, Program::kCount, 0, 0, Program::kDetour);
    Add(gate, loop, Program::kBytes, low, high);
    Add(loop, kReturn, Program::kSkip);
    Add(from, to, Program::kCall, loop, most);
  }

  std::vector<int32_t> words() const {
    std::vector<int32_t> words = {Program::kVersion, nodes, 1};
    for (const auto& [from, to, kind, role, a, b] : edges)
      words.insert(words.end(), {from, to, kind, role, a, b});
    return words;
  }

  Matcher Start(const Words& vocabulary) const { return *Matcher::Start(words(), vocabulary.Trie()); }

  // Every place at which a run from `node` can return, by plain backtracking.
  std::set<size_t> Ends(std::string_view text, size_t at, int node, int allowance) const {
    if (node == kReturn) return {at};
    std::set<size_t> ends;
    for (const Program::Edge& edge : edges) {
      if (edge.from != node) continue;
      if (edge.kind == Program::kSkip) ends.merge(Ends(text, at, edge.to, allowance));
      if (edge.kind == Program::kCount && allowance > edge.a)
        ends.merge(Ends(text, at, edge.to, allowance - 1));
      if (edge.kind == Program::kBytes && at < text.size() && text[at] >= edge.a && text[at] <= edge.b) {
        ends.merge(Ends(text, at + 1, edge.to, allowance));
      }
      if (edge.kind != Program::kCall) continue;
      for (const size_t end : Ends(text, at, edge.a, edge.b)) ends.merge(Ends(text, end, edge.to, allowance));
    }
    return ends;
  }

  int nodes = 2;
  std::vector<Program::Edge> edges;
};

Graph Choices(const std::vector<std::string>& choices) {
  Graph graph;
  for (const std::string& choice : choices) graph.Text(1, choice, kReturn, Program::kClosing);
  return graph;
}

TEST(Matcher, FollowsAText) {
  const Words words({"n", "o", "t", "e", "not", "<s>", ""});
  Matcher matcher = Choices({"no", "note"}).Start(words);
  EXPECT_EQ(matcher.ForcedBytes(), "no");
  EXPECT_THAT(words.Allowed(matcher, kNoLimit), ElementsAre("n", "not"));
  EXPECT_FALSE(matcher.Accept("nox"));

  ASSERT_TRUE(matcher.Accept("no"));
  const Matcher earlier = matcher;
  ASSERT_TRUE(matcher.Accept("te"));
  EXPECT_TRUE(matcher.IsMatch());
  EXPECT_FALSE(matcher.CanContinue());
  EXPECT_THAT(words.Allowed(matcher, kNoLimit), IsEmpty());
  EXPECT_TRUE(earlier.IsMatch());
  EXPECT_TRUE(earlier.CanContinue());
  EXPECT_EQ(earlier.ForcedBytes(), "");
}

TEST(Matcher, CountsTokensAndNotBytes) {
  const Words words({"x", "q", "positive", "pos", "itive", "[", "]", "[positive]"});
  const Matcher choice = Choices({"xq", "positive"}).Start(words);
  EXPECT_EQ(choice.TokensToClose(), 1);
  EXPECT_THAT(words.Allowed(choice, 1), ElementsAre("positive"));
  EXPECT_THAT(words.Allowed(choice, 2), ElementsAre("x", "positive", "pos"));

  // One token spans a call and its return, along a way that is not the shortest.
  Graph graph;
  const int open = graph.Node();
  const int label = graph.Node();
  const int close = graph.Node();
  graph.Text(1, "[", open);
  graph.Add(open, close, Program::kCall, label);
  graph.Text(close, "]", kReturn);
  for (const char* text : {"xq", "positive"}) graph.Text(label, text, kReturn, Program::kClosing);
  EXPECT_EQ(graph.Start(words).TokensToClose(), 1);
}

TEST(Matcher, ClosesAroundBytesThatTheVocabularyLacks) {
  const Words words({"a", "b", "c"});
  Graph graph;
  const int fork = graph.Node();
  graph.Text(1, "a", fork);
  graph.Text(fork, "z", kReturn);
  graph.Text(fork, "bbb", kReturn);
  graph.Text(fork, "cz", kReturn);
  Matcher matcher = graph.Start(words);
  EXPECT_EQ(matcher.TokensToClose(), 4);
  ASSERT_TRUE(matcher.Accept("a"));
  EXPECT_THAT(words.Allowed(matcher, kNoLimit), ElementsAre("b"));
  EXPECT_EQ(Choices({"z"}).Start(words).TokensToClose(), Matcher::kNever);
}

TEST(Matcher, LetsACharacterSpanTokens) {
  const Words words({"\xc3", "\xa9", "\xa9!", "!"});
  Matcher matcher = Choices({"é!"}).Start(words);
  ASSERT_TRUE(matcher.Accept("\xc3"));
  EXPECT_THAT(words.Allowed(matcher, 2), ElementsAre("\xa9", "\xa9!"));
  EXPECT_THAT(words.Allowed(matcher, 1), ElementsAre("\xa9!"));
}

TEST(Matcher, SharesCallsSoThatAmbiguityDoesNotExplode) {
  // Each level has two readings, which only its end tells apart.
  Graph graph;
  graph.Text(1, "x", kReturn);
  for (const char* end : {"a", "b"}) {
    const int inside = graph.Node();
    const int after = graph.Node();
    graph.Text(1, "(", inside);
    graph.Add(inside, after, Program::kCall, 1);
    graph.Text(after, end, kReturn);
  }
  const Words words({"(", "x", "a", "b"});
  Matcher matcher = graph.Start(words);
  constexpr int kDepth = 30'000;
  for (int level = 0; level < kDepth; ++level) ASSERT_TRUE(matcher.Accept("("));
  EXPECT_EQ(matcher.TokensToClose(), kDepth + 1);
  ASSERT_TRUE(matcher.Accept("x" + std::string(kDepth / 2, 'a') + std::string(kDepth / 2, 'b')));
  EXPECT_TRUE(matcher.IsMatch());
}

TEST(Matcher, RefusesWhatItCannotRun) {
  const auto error = [](const std::vector<int32_t>& program) {
    return std::string(Matcher::Start(program, Words({"a"}).Trie()).status().message());
  };
  const std::vector<int32_t> sound = Choices({"a"}).words();
  EXPECT_THAT(error({}), HasSubstr("malformed"));
  for (size_t word = 0; word < sound.size(); ++word) {
    for (const int value : {-1, 1 << 30}) {
      std::vector<int32_t> program = sound;
      program[word] = value;
      EXPECT_THAT(error(program), HasSubstr("malformed")) << word;
    }
  }

  Graph endless;
  endless.Text(1, "a", 1);
  EXPECT_THAT(error(endless.words()), HasSubstr("No text matches"));

  Graph doubling;
  int part = 1;
  for (int level = 0; level < 40; ++level) {
    const int half = doubling.Node();
    const int middle = doubling.Node();
    doubling.Add(part, middle, Program::kCall, half);
    doubling.Add(middle, kReturn, Program::kCall, half);
    part = half;
  }
  doubling.Text(part, "a", kReturn);
  EXPECT_THAT(error(doubling.words()), HasSubstr("too long a text"));
}

constexpr std::string_view kAlphabet = "abxy0 A\"\n";

std::string RandomText(Noise& noise, int most) {
  std::string text(1 + noise.Below(most), ' ');
  const int letters = noise.Below(3) == 0 ? kAlphabet.size() : 4;
  for (char& byte : text) byte = kAlphabet[noise.Below(letters)];
  return text;
}

// Large enough for masks to take whole subtrees at once. It has twins, and may lack a byte.
Words RandomWords(Noise& noise) {
  std::vector<std::string> words = {"", "<a>"};
  for (const char byte : kAlphabet) {
    if (noise.Below(12) > 0) words.emplace_back(1, byte);
  }
  while (words.size() < 300) words.push_back(RandomText(noise, 6));
  return Words(words);
}

// A step back, and a call, read a byte first, so that nothing loops without reading.
Graph RandomGraph(Noise& noise) {
  constexpr int kNodes = 6;
  Graph graph{.nodes = kNodes};
  for (int from = 1; from < kNodes; ++from) {
    for (int count = 1 + noise.Below(3); count > 0; --count) {
      const int to = noise.Below(kNodes);
      const int kind = noise.Below(4);
      const int middle = graph.Node();
      graph.Text(from, RandomText(noise, 2), middle);
      if (kind == 0) graph.Add(middle, to, Program::kSkip);
      if (kind == 1) graph.Add(middle, to, Program::kCall, noise.Below(kNodes));
      if (kind == 2) graph.Run(middle, 'a', 'z', noise.Below(6), to);
      if (kind == 3) graph.Run(middle, '#', '~', noise.Below(2) * noise.Below(9), to);
    }
    if (noise.Below(3) == 0) graph.Add(from, (from + 1) % kNodes, Program::kSkip);
  }
  return graph;
}

TEST(Matcher, RandomWalksCloseInTimeAndMasksAreExact) {
  int walks = 0;
  for (int seed = 0; seed < 250; ++seed) {
    SCOPED_TRACE(seed);
    Noise noise(seed);
    const Words words = RandomWords(noise);
    const Graph graph = RandomGraph(noise);
    auto matcher = Matcher::Start(graph.words(), words.Trie());
    if (!matcher.ok() || matcher->TokensToClose() == Matcher::kNever) continue;
    // This one loses its automaton at almost every call.
    Matcher forgetful = *Matcher::Start(graph.words(), words.Trie(), 0);

    ++walks;
    std::string text;
    for (int left = matcher->TokensToClose() + noise.Below(4); left > 0; --left) {
      for (const int limit : {kNoLimit, left + 1, left}) {
        ASSERT_EQ(words.Allowed(*matcher, limit), words.AllowedOneByOne(*matcher, limit)) << text;
      }
      const std::vector<std::string> allowed = words.Allowed(forgetful, left);
      ASSERT_EQ(allowed, words.Allowed(*matcher, left)) << text;
      if (allowed.empty()) break;
      const std::string& token = allowed[noise.Below(static_cast<int>(allowed.size()))];
      const std::string forced = matcher->ForcedBytes();
      ASSERT_TRUE(token.starts_with(forced) || forced.starts_with(token));
      ASSERT_TRUE(matcher->Accept(token) && forgetful.Accept(token));
      text += token;
      if (text.size() < 16)
        ASSERT_EQ(matcher->IsMatch(), graph.Ends(text, 0, 1, 0).contains(text.size())) << text;
    }
    ASSERT_TRUE(matcher->IsMatch()) << text;
  }
  EXPECT_GT(walks, 120);
}

TEST(Matcher, MatchesWhatBacktrackingDoes) {
  int matches = 0;
  for (int seed = 0; seed < 100; ++seed) {
    Noise noise(seed);
    const Graph graph = RandomGraph(noise);
    const auto start = Matcher::Start(graph.words(), Words({"a"}).Trie());
    for (int round = 0; round < 200; ++round) {
      const std::string text = RandomText(noise, 7);
      const bool expected = graph.Ends(text, 0, 1, 0).contains(text.size());
      auto matcher = start;
      ASSERT_EQ(matcher.ok() && matcher->Accept(text) && matcher->IsMatch(), expected)
          << seed << ": " << text;
      matches += expected ? 1 : 0;
    }
  }
  EXPECT_GT(matches, 500);
}

}  // namespace
}  // namespace nextword
