#include "decoding/held_text.h"

#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace nextword {
namespace {

using Strings = std::vector<std::string>;

// The delta of each piece, with "|" where a stop string has matched, and then what Flush() gives.
Strings Deltas(const Strings& pieces, const Strings& stops = {}) {
  HeldText stream;
  Strings deltas;
  for (const std::string& piece : pieces) {
    const auto [delta, stopped] = stream.Push(piece, stops);
    deltas.push_back(stopped ? delta + "|" : delta);
  }
  deltas.push_back(stream.Flush());
  return deltas;
}

TEST(HeldText, HoldsBytesUntilTheCharacterIsWhole) {
  EXPECT_EQ(Deltas({"a\xF0\x9F", "\x98", "\x80!"}), (Strings{"a", "", "😀!", ""}));
  EXPECT_EQ(Deltas({"a\xF0\x9F"}), (Strings{"a", ""}));
  EXPECT_EQ(Deltas({std::string("\0\r\n", 3)}), (Strings{std::string("\0\r\n", 3), ""}));
}

// The expected texts are those of TextDecoder.
TEST(HeldText, ReplacesInvalidBytes) {
  EXPECT_EQ(Deltas({"\x80.\xFF."})[0], "�.�.");
  EXPECT_EQ(Deltas({"\xF0\x9F\x98."})[0], "�.");
  EXPECT_EQ(Deltas({"\xE2\x82\xE2\x82\xAC"})[0], "�€");
  EXPECT_EQ(Deltas({"\xC0\xAF.\xE0\x9F\x80.\xF0\x8F."})[0], "��.���.��.");
  EXPECT_EQ(Deltas({"\xED\xA0\x80.\xF4\x90\x80\x80"})[0], "���.����");
  EXPECT_EQ(Deltas({"\xED\x9F\xBF\xF4\x8F\xBF\xBF"})[0], "\uD7FF\U0010FFFF");
}

TEST(HeldText, LeaksNoPartOfAStopString) {
  EXPECT_EQ(Deltas({"a E", "N", "D b"}, {"END"}), (Strings{"a ", "", "|", ""}));
  EXPECT_EQ(Deltas({"a END b"}, {"END"}), (Strings{"a |", ""}));
  EXPECT_EQ(Deltas({"aa", "a", "b"}, {"aab"}), (Strings{"", "a", "|", ""}));
  EXPECT_EQ(Deltas({"x\xE2\x82", "\xAC"}, {"€"}), (Strings{"x", "|", ""}));
  EXPECT_EQ(Deltas({"xabc"}, {"bc", "abc"}), (Strings{"x|", ""}));
}

TEST(HeldText, GivesBackWhatWasNoStopString) {
  EXPECT_EQ(Deltas({"EN", "O", "EN"}, {"END", ""}), (Strings{"", "ENO", "", "EN"}));
}

TEST(HeldText, EqualsASearchOfTheWholeTextHoweverItIsSplit) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const auto word = [&](size_t letters) {
    std::string text;
    while (letters-- > 0) text += random() % 2 == 0 ? "a" : "é";
    return text;
  };
  for (int trial = 0; trial < 500; ++trial) {
    const std::string text = word(20);
    const Strings stops = {word(1 + (random() % 6))};
    HeldText stream;
    std::string joined;
    for (size_t start = 0, length = 0; start < text.size(); start += length) {
      length = random() % 5;
      const auto [delta, stopped] = stream.Push(text.substr(start, length), stops);
      joined += delta;
      if (stopped) break;
    }
    joined += stream.Flush();
    ASSERT_EQ(joined, text.substr(0, text.find(stops[0])));
  }
}

}  // namespace
}  // namespace nextword
