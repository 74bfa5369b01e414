// A toy model, made from a table of next-word weights, that runs through the same code as a transformer.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "model/language_model.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

struct TableRow {
  struct Entry {
    std::string token;  // "" is the end token
    double weight;
  };

  std::string context;  // the row with the longest context that ends the text applies
  std::vector<Entry> entries;
};

struct TableModel {
  std::unique_ptr<LanguageModel> model;
  std::unique_ptr<Tokenizer> tokenizer;
};

inline constexpr int kTableContextLength = 4096;

// Tokens are numbered as they first appear. Then come the end token, unless the table names it, and 256 byte
// tokens of chance 0 for other text. Where no row applies, or the row is empty, the end token has chance 1.
// The end token has no bytes, and also stands for an empty prompt.
absl::StatusOr<TableModel> MakeTableModel(std::span<const TableRow> rows,
                                          int context_length = kTableContextLength);

}  // namespace nextword
