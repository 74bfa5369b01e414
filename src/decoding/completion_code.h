// Where a suggestion of code may end. Brackets, quotes and names are alike enough across languages that no
// parser is needed.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nextword {

// The caret's line, and what follows it.
class CodeGap {
 public:
  // Why the model wrote no more.
  enum class Stop {
    kLimit,    // it was stopped, perhaps within a name
    kLineEnd,  // it has written a whole line, with or without regard for the suffix
    kTextEnd,  // it says that the gap is filled
  };

  struct Fit {
    std::vector<size_t> ends;  // the sizes at which the text ends an expression or the line, rising
    bool met_suffix = false;   // the text goes on with what is there already, so more of it is of no use
  };

  CodeGap(std::string_view before, std::string_view after);

  // `added` is what the model wrote at the caret, without a line break.
  Fit FitOf(std::string_view added, Stop stop) const;

 private:
  // Places in what the model wrote.
  struct Marks {
    std::vector<size_t> ends;           // of expressions
    std::optional<size_t> suffix;       // where it surely runs into what is there already
    std::optional<size_t> like_suffix;  // where it first seems to
  };

  bool RepeatsNextLine(std::string_view added) const;
  Marks MarksIn(std::string_view added, Stop stop) const;
  void EndAfter(std::string_view text, std::vector<size_t>& ends) const;
  bool IsSuffix(std::string_view rest, Stop stop) const;
  bool StartsLikeSuffix(std::string_view rest) const;

  std::string line_start_;  // before the caret
  std::string line_rest_;   // after it, without the spaces around
  std::string next_line_;   // the first after the caret that is not blank, which may be the rest of its own
  bool space_follows_;
  std::string open_;  // the closers that the line's start has yet to get, innermost last
  int awaiting_ = 0;  // how many closers the rest of the line has for what was opened before it
};

}  // namespace nextword
