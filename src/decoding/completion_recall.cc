#include "decoding/completion_recall.h"

#include <algorithm>
#include <cstddef>

#include "decoding/completion_words.h"

namespace nextword {
namespace {

constexpr size_t kMaxSearchedBytes = 65536;
constexpr size_t kMinWordBytes = 4;  // shorter words are common, and the model knows best where they fit

// The more words a text has, the less likely each is to come again. See "Tuning" in docs/suggestions.md.
double ChanceOfRepeat(size_t text_bytes) { return 0.6 / (static_cast<double>(text_bytes) + 2000); }

std::string_view RestOfLatest(std::string_view typed, std::string_view text) {
  for (size_t end = text.size(); end > 0;) {
    const size_t place = text.rfind(typed, end - 1);
    if (place == std::string_view::npos) break;
    end = place;
    if (IsWordChar(LastChar(text.substr(0, place)))) continue;
    const std::string_view word = FirstWord(text.substr(place));
    if (word.size() > typed.size() && word.size() >= kMinWordBytes) return word.substr(typed.size());
  }
  return {};
}

}  // namespace

RecalledWord RecallWord(std::string_view context, std::string_view draft) {
  draft.remove_prefix(draft.size() - std::min(draft.size(), kMaxSearchedBytes));
  const std::string_view typed = LastWord(draft);
  if (typed.empty()) return {};
  for (const std::string_view text : {draft, context}) {
    const std::string_view rest = RestOfLatest(typed, text);
    if (!rest.empty()) return {std::string(rest), ChanceOfRepeat(context.size() + draft.size())};
  }
  return {};
}

}  // namespace nextword
