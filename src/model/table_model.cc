#include "model/table_model.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <utility>

namespace nextword {
namespace {

constexpr int kByteTokens = 256;

// Splits text by taking the longest token of the table at each place, or else one byte.
class TableTokenizer final : public Tokenizer {
 public:
  explicit TableTokenizer(std::span<const TableRow> rows) {
    for (const TableRow& row : rows) {
      for (const TableRow::Entry& entry : row.entries) Add(entry.token);
    }
    Add("");
    end_ = IdOf("");
    first_byte_ = static_cast<TokenId>(texts_.size());
    for (int byte = 0; byte < kByteTokens; ++byte) texts_.emplace_back(1, static_cast<char>(byte));
  }

  // The text must be a token of the table.
  TokenId IdOf(std::string_view text) const { return ids_.find(text)->second; }

  int size() const override { return static_cast<int>(texts_.size()); }

  std::vector<TokenId> Encode(std::string_view text, bool /*special*/) const override {
    return EncodeContinuation(text);
  }

  std::vector<TokenId> EncodeContinuation(std::string_view text) const override {
    std::vector<TokenId> tokens;
    while (!text.empty()) {
      tokens.push_back(FirstToken(text));
      text.remove_prefix(texts_[tokens.back()].size());
    }
    return tokens;
  }

  std::string_view Bytes(TokenId token) const override {
    return token >= 0 && token < size() ? std::string_view(texts_[token]) : std::string_view();
  }

  bool IsControl(TokenId token) const override { return token == end_; }
  std::optional<TokenId> prompt_prefix() const override { return std::nullopt; }
  std::optional<TokenId> start_of_text() const override { return end_; }
  std::span<const TokenId> end_tokens() const override { return {&end_, 1}; }

 private:
  void Add(const std::string& text) {
    if (!ids_.emplace(text, static_cast<TokenId>(texts_.size())).second) return;
    texts_.push_back(text);
    longest_ = std::max(longest_, text.size());
  }

  TokenId FirstToken(std::string_view text) const {
    for (std::string_view start = text.substr(0, longest_); !start.empty(); start.remove_suffix(1)) {
      if (const auto found = ids_.find(start); found != ids_.end()) return found->second;
    }
    return first_byte_ + static_cast<uint8_t>(text.front());
  }

  std::vector<std::string> texts_;
  std::map<std::string, TokenId, std::less<>> ids_;  // without the byte tokens
  size_t longest_ = 0;
  TokenId end_ = 0;
  TokenId first_byte_ = 0;
};

class TableLanguageModel final : public LanguageModel {
 public:
  TableLanguageModel(std::span<const TableRow> rows, int context_length)
      : rows_(rows.begin(), rows.end()), tokenizer_(rows), context_length_(context_length) {
    for (const TableRow& row : rows) longest_context_ = std::max(longest_context_, row.context.size());
  }

  int vocab_size() const override { return tokenizer_.size(); }
  int context_length() const override { return context_length_; }
  bool Reserve(Sequence& /*sequence*/, int /*count*/) override { return true; }

  void Forward(std::span<const BatchEntry> batch) override {
    for (const auto& [sequence, tokens, logits] : batch) {
      sequence->tokens.insert(sequence->tokens.end(), tokens.begin(), tokens.end());
      size_t length = sequence->tokens.size() - logits.size();
      for (float* const row : logits) {
        const std::string text = EndOf(std::span(sequence->tokens).first(++length));
        WriteLogits(RowFor(text), {row, static_cast<size_t>(vocab_size())});
      }
    }
  }

 private:
  // As much of the text as any row looks at.
  std::string EndOf(std::span<const TokenId> tokens) const {
    size_t start = tokens.size();
    for (size_t bytes = 0; start > 0 && bytes < longest_context_;)
      bytes += tokenizer_.Bytes(tokens[--start]).size();
    return tokenizer_.Decode(tokens.subspan(start));
  }

  std::span<const TableRow::Entry> RowFor(std::string_view text) const {
    const TableRow* best = nullptr;
    for (const TableRow& row : rows_) {
      const bool longer = best == nullptr || row.context.size() > best->context.size();
      if (longer && text.ends_with(row.context)) best = &row;
    }
    if (best == nullptr) return {};
    return best->entries;
  }

  void WriteLogits(std::span<const TableRow::Entry> entries, std::span<float> logits) const {
    std::ranges::fill(logits, -std::numeric_limits<float>::infinity());
    if (entries.empty()) logits[tokenizer_.IdOf("")] = 0;
    double total = 0;
    for (const auto& [token, weight] : entries) total += weight;
    for (const auto& [token, weight] : entries) {
      logits[tokenizer_.IdOf(token)] = static_cast<float>(std::log(weight / total));
    }
  }

  std::vector<TableRow> rows_;
  TableTokenizer tokenizer_;
  int context_length_;
  size_t longest_context_ = 0;  // in bytes
};

absl::Status CheckRow(const TableRow& row) {
  double total = 0;
  for (const auto& [token, weight] : row.entries) {
    if (!std::isfinite(weight) || weight < 0) {
      return InvalidArgument("table: the weight of \"", token, "\" after \"", row.context,
                             "\" must be a finite number, 0 or more, not ", weight);
    }
    total += weight;
  }
  if (row.entries.empty() || (total > 0 && std::isfinite(total))) return absl::OkStatus();
  return InvalidArgument("table: the weights after \"", row.context, "\" must have a finite sum above 0");
}

}  // namespace

absl::StatusOr<TableModel> MakeTableModel(std::span<const TableRow> rows, int context_length) {
  if (rows.empty()) return InvalidArgument("table needs at least one row");
  if (context_length < 1) return InvalidArgument("contextLength must be 1 or more, not ", context_length);
  for (const TableRow& row : rows) RETURN_IF_ERROR(CheckRow(row));
  return TableModel{.model = std::make_unique<TableLanguageModel>(rows, context_length),
                    .tokenizer = std::make_unique<TableTokenizer>(rows)};
}

}  // namespace nextword
