#include "decoding/completion_code.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "decoding/completion_words.h"

namespace nextword {
namespace {

constexpr std::string_view kOpeners = "([{\"'`";
constexpr std::string_view kClosers = ")]}\"'`";
constexpr std::string_view kQuotes = "\"'`";
constexpr size_t kSureOverlap = 8;  // so many bytes of the suffix are no coincidence

bool IsOneOf(char character, std::string_view set) { return set.find(character) != std::string_view::npos; }

bool IsNameByte(char byte) {
  return absl::ascii_isalnum(byte) || IsOneOf(byte, "_$") || !absl::ascii_isascii(byte);
}

// An empty call belongs to the name before it.
bool EndsExpression(char last, std::string_view rest) {
  return IsNameByte(last) ? !rest.starts_with("()") : IsOneOf(last, kClosers) || last == ';';
}

// Follows brackets and quotes through a line.
struct Nesting {
  // False for a closer that nothing here has opened.
  bool Take(char byte) {
    const bool quoted = !open.empty() && IsOneOf(open.back(), kQuotes);
    const bool was_escaped = escaped;
    escaped = quoted && !escaped && byte == '\\';
    if (was_escaped) return true;
    if (open.ends_with(byte)) {
      open.pop_back();
    } else if (!quoted && IsOneOf(byte, kOpeners)) {
      open += kClosers[kOpeners.find(byte)];
    } else if (!quoted && IsOneOf(byte, kClosers)) {
      return false;
    }
    return true;
  }

  std::string open;
  bool escaped = false;
};

std::string_view FirstLine(std::string_view text) {
  return absl::StripAsciiWhitespace(text.substr(0, text.find('\n')));
}

}  // namespace

CodeGap::CodeGap(std::string_view before, std::string_view after)
    : line_start_(before.substr(before.rfind('\n') + 1)),
      line_rest_(FirstLine(after)),
      next_line_(FirstLine(absl::StripLeadingAsciiWhitespace(after))),
      space_follows_(after.empty() || absl::ascii_isspace(after.front())) {
  Nesting nesting;
  for (const char byte : line_start_) nesting.Take(byte);
  open_ = nesting.open;
  size_t least = open_.size();
  for (const char byte : line_rest_) {
    if (!nesting.Take(byte) || nesting.open.size() < least) ++awaiting_;
    least = std::min(least, nesting.open.size());
  }
}

CodeGap::Fit CodeGap::FitOf(std::string_view added, Stop stop) const {
  if (stop != Stop::kLimit && RepeatsNextLine(added)) return {};
  Marks marks = MarksIn(added, stop);
  Fit fit{.ends = std::move(marks.ends), .met_suffix = marks.suffix.has_value()};
  if (marks.suffix) {
    EndAfter(added.substr(0, *marks.suffix), fit.ends);
  } else if (marks.like_suffix && stop != Stop::kTextEnd) {
    EndAfter(added.substr(0, *marks.like_suffix), fit.ends);
  } else if (stop != Stop::kLimit) {
    EndAfter(added, fit.ends);
  }
  return fit;
}

bool CodeGap::RepeatsNextLine(std::string_view added) const {
  return line_rest_.empty() && FirstLine(line_start_ + std::string(added)) == next_line_;
}

CodeGap::Marks CodeGap::MarksIn(std::string_view added, Stop stop) const {
  Marks marks;
  Nesting nesting{open_};
  size_t outer = open_.size();  // how many of those that were open at the caret still are
  // The closers after the caret belong to the outermost openers.
  const size_t closed_by_suffix = std::min<size_t>(awaiting_, open_.size());
  for (size_t size = 0; size < added.size() && !marks.suffix; ++size) {
    const std::string_view rest = added.substr(size);
    const char last = size > 0 ? added[size - 1] : ' ';
    const bool in_own_brackets = nesting.open.size() > outer;
    const bool in_name = IsNameByte(last) && IsNameByte(rest.front());
    if (!in_own_brackets && !in_name) {
      if (IsSuffix(rest, stop)) {
        marks.suffix = size;
        break;
      }
      if (!marks.like_suffix && StartsLikeSuffix(rest)) marks.like_suffix = size;
      if (EndsExpression(last, rest)) marks.ends.push_back(size);
    }
    const bool is_matched = nesting.Take(rest.front());
    outer = std::min(outer, nesting.open.size());
    const bool doubles_closer =
        is_matched ? outer < closed_by_suffix : awaiting_ > 0 || next_line_.starts_with(rest.front());
    if (doubles_closer) marks.suffix = marks.like_suffix.value_or(size);
  }
  return marks;
}

// Makes the end of `text` the last of `ends`, unless it is blank.
void CodeGap::EndAfter(std::string_view text, std::vector<size_t>& ends) const {
  const size_t solid = absl::StripTrailingAsciiWhitespace(text).size();
  std::erase_if(ends, [&](size_t end) { return end >= solid; });
  if (solid > 0) ends.push_back(space_follows_ ? solid : text.size());
}

bool CodeGap::IsSuffix(std::string_view rest, Stop stop) const {
  if (line_rest_.empty()) return false;
  return rest.starts_with(std::string_view(line_rest_).substr(0, kSureOverlap)) ||
         (stop != Stop::kLimit && line_rest_.starts_with(absl::StripTrailingAsciiWhitespace(rest)) &&
          StartsLikeSuffix(rest));
}

// Whether both start with the same name or mark.
bool CodeGap::StartsLikeSuffix(std::string_view rest) const {
  return !line_rest_.empty() && rest.front() == line_rest_.front() &&
         FirstWord(rest) == FirstWord(line_rest_);
}

}  // namespace nextword
