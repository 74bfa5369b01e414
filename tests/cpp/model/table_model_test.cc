#include "model/table_model.h"

#include <array>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace nextword {
namespace {

using ::testing::ElementsAre;
using Percents = std::map<std::string, int>;
using Rows = std::vector<TableRow>;

Percents PercentsOf(const TableModel& table, const std::vector<float>& logits) {
  Percents percents;
  for (TokenId token = 0; token < std::ssize(logits); ++token) {
    if (std::isinf(logits[token])) continue;
    percents[std::string(table.tokenizer->Bytes(token))] =
        static_cast<int>(std::lround(100 * std::exp(logits[token])));
  }
  return percents;
}

// What follows the text without its last token, and with it.
std::array<Percents, 2> LastTwo(const TableModel& table, std::string_view text) {
  std::vector rows(2, std::vector<float>(table.model->vocab_size()));
  const std::array pointers = {rows[0].data(), rows[1].data()};
  const std::vector<TokenId> tokens = table.tokenizer->Encode(text, false);
  Sequence sequence;
  table.model->Forward({{BatchEntry{&sequence, tokens, pointers}}});
  EXPECT_EQ(sequence.tokens, tokens);
  return {PercentsOf(table, rows[0]), PercentsOf(table, rows[1])};
}

TEST(TableModel, TheLongestContextThatEndsTheTextApplies) {
  const Rows rows = {
      {"", {{" the", 1}}}, {"on the", {{" mat", 3}, {"", 1}}}, {"the", {{" cat", 7}}}, {"cat", {}}};
  const TableModel table = MakeTableModel(rows).value();
  EXPECT_THAT(LastTwo(table, "sat on the"),
              ElementsAre(Percents{{" the", 100}}, Percents{{" mat", 75}, {"", 25}}));
  EXPECT_THAT(LastTwo(table, "by the cat"), ElementsAre(Percents{{" cat", 100}}, Percents{{"", 100}}));
  EXPECT_THAT(table.tokenizer->end_tokens(), ElementsAre(2));
}

TEST(TableModel, TheTextEndsWhereNoRowApplies) {
  const TableModel table = MakeTableModel(Rows{{"a", {{"b", 1}, {"c", 0}}}}).value();
  EXPECT_THAT(LastTwo(table, "ab"), ElementsAre(Percents{{"b", 100}}, Percents{{"", 100}}));
  EXPECT_THAT(table.tokenizer->end_tokens(), ElementsAre(2));
  EXPECT_EQ(table.tokenizer->start_of_text(), 2);
}

TEST(TableModel, TokenizesByLongestMatchAndThenByBytes) {
  const TableModel table =
      MakeTableModel(Rows{{"", {{" lap", 1}, {" laptop", 1}}}, {"x", {{" lap", 1}}}}).value();
  const std::vector<TokenId> tokens = table.tokenizer->Encode(" laptop lapé", false);
  EXPECT_THAT(tokens, ElementsAre(1, 0, 3 + 0xC3, 3 + 0xA9));
  EXPECT_EQ(table.tokenizer->Decode(tokens), " laptop lapé");
  EXPECT_EQ(table.model->vocab_size(), 259);
}

TEST(TableModel, RefusesWeightsThatMakeNoDistribution) {
  for (const double weight : {-1.0, 0.0, std::nan(""), HUGE_VAL}) {
    EXPECT_THAT(MakeTableModel(Rows{{"on", {{"x", weight}}}}).status().message(),
                testing::HasSubstr("after \"on\""));
  }
  EXPECT_FALSE(MakeTableModel({}).ok());
}

}  // namespace
}  // namespace nextword
