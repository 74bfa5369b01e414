#include "decoding/completion_words.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "tokenizer/unicode.h"

namespace nextword {
namespace {

constexpr size_t kMaxWordBytes = 64;
constexpr std::string_view kSentenceMarks = ".!?…。！？؟।";
constexpr std::string_view kOtherClosingMarks = "\r\n,;:)，、；：،";

// Ranges of UTF-8, which sorts as code points do. In other scripts, any character may end a suggestion.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kScriptsWithSpaces = {{
    {"\x80", "\u0e00"},  // The rest of a character; Europe's and the Middle East's alphabets; India's scripts
    {"\u10a0", "\u1780"},  // Georgian, Ethiopic and their neighbours
    {"\u1e00", "\u2000"},  // More accented Latin and Greek
    {"\u2019", "\u201a"},  // The curly apostrophe
    {"\uac00", "\ud7a4"},  // Hangul
}};

bool StartsWithOneOf(std::string_view bytes, std::string_view marks) {
  if (bytes.empty()) return false;
  const size_t size = FirstChar(bytes).size;
  const bool whole = size > 1 || absl::ascii_isascii(bytes.front());
  return whole && marks.find(bytes.substr(0, size)) != std::string_view::npos;
}

}  // namespace

bool ContinuesWord(std::string_view bytes) {
  if (bytes.empty()) return false;
  if (absl::ascii_isalnum(bytes.front()) || bytes.front() == '\'') return true;
  return std::ranges::any_of(kScriptsWithSpaces,
                             [&](const auto& range) { return bytes >= range.first && bytes < range.second; });
}

bool BreaksLine(std::string_view bytes) { return bytes.find_first_of("\r\n") != std::string_view::npos; }

bool ClosesPhrase(std::string_view bytes) {
  return StartsWithOneOf(bytes, kSentenceMarks) || StartsWithOneOf(bytes, kOtherClosingMarks);
}

bool EndsSentence(std::string_view text) { return StartsWithOneOf(LastChar(text), kSentenceMarks); }

bool HasLetter(std::string_view text) {
  while (!text.empty()) {
    const auto [code_point, size] = FirstChar(text);
    const CharClass kind = ClassOf(code_point);
    if (kind == CharClass::kLetter || kind == CharClass::kNumber) return true;
    text.remove_prefix(size);
  }
  return false;
}

std::string_view LastChar(std::string_view text) {
  size_t start = text.size();
  while (start > 0 && (text[--start] & 0xC0) == 0x80) {
  }
  return text.substr(start);
}

Suffix::Suffix(std::string_view before, std::string_view after) {
  const std::string_view start = absl::StripLeadingAsciiWhitespace(after).substr(0, kMaxWordBytes);
  const std::string_view gap = after.substr(0, start.data() - after.data());
  size_t size = 0;
  while (size < start.size() && (size == 0 || (ContinuesWord(start) && ContinuesWord(start.substr(size)))))
    size += FirstChar(start.substr(size)).size;
  first_word_ = start.substr(0, size);

  const bool touches_word = ContinuesWord(after) && HasLetter(first_word_);
  splits_word_ = touches_word && ContinuesWord(LastChar(before));
  needs_space_ = touches_word || (before.ends_with(' ') && StartsWithOneOf(after, "(["));
  if (start.empty() || BreaksLine(gap)) return;
  if (needs_space_ || !gap.empty()) line_ = " ";
  line_ += start;
}

bool Suffix::StartsWith(std::string_view bytes) const {
  return goes_on() ? !bytes.empty() && line_.starts_with(bytes) : ClosesPhrase(bytes);
}

bool Suffix::IsRepeatedIn(std::string_view text, size_t typed) const {
  if (first_word_.empty()) return false;
  for (size_t end = std::max(typed + 1, first_word_.size()); end <= text.size(); ++end) {
    if (!text.substr(0, end).ends_with(first_word_)) continue;
    const bool inside_word =
        ContinuesWord(LastChar(text.substr(0, end - first_word_.size()))) || ContinuesWord(text.substr(end));
    if (!inside_word || !ContinuesWord(first_word_)) return true;
  }
  return false;
}

}  // namespace nextword
