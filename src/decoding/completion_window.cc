#include "decoding/completion_window.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "absl/strings/ascii.h"
#include "decoding/prompt.h"

namespace nextword {
namespace {

constexpr size_t kMinTokenizedBytes = 8192;
constexpr size_t kWindowTokens = 384;
constexpr int kMaxWordTokens = 4;

// Ranges of UTF-8, which sorts as code points do. In other scripts, any character may end a suggestion.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kScriptsWithSpaces = {{
    {"\x80", "\u0e00"},  // The rest of a character; Europe's and the Middle East's alphabets; India's scripts
    {"\u10a0", "\u1780"},  // Georgian, Ethiopic and their neighbours
    {"\u1e00", "\u2000"},  // More accented Latin and Greek
    {"\uac00", "\ud7a4"},  // Hangul
}};

// Keeps between `least` and `least + step` of `size` items, dropping a multiple of `step` from the front.
size_t CoarseStart(size_t size, size_t least, size_t step) {
  return size < least ? 0 : (size - least) / step * step;
}

}  // namespace

bool ContinuesWord(std::string_view bytes) {
  if (bytes.empty()) return false;
  if (absl::ascii_isalnum(bytes.front()) || bytes.front() == '\'') return true;
  return std::ranges::any_of(kScriptsWithSpaces,
                             [&](const auto& range) { return bytes >= range.first && bytes < range.second; });
}

CompletionWindow WindowOf(std::string_view text, const Tokenizer& tokenizer, int context_length) {
  text.remove_prefix(CoarseStart(text.size(), kMinTokenizedBytes, kMinTokenizedBytes));
  CompletionWindow window{.context = tokenizer.Encode(text, /*special=*/false)};
  std::vector<TokenId>& tokens = window.context;

  const size_t kept = tokenizer.prompt_prefix() || tokenizer.start_of_text() ? 0 : 1;
  for (int taken = 0; taken < kMaxWordTokens && tokens.size() > kept; ++taken) {
    window.word.insert(window.word.begin(), tokens.back());
    tokens.pop_back();
    if (!ContinuesWord(tokenizer.Bytes(window.word.front()))) break;
  }

  const size_t step = std::max<size_t>(std::min<size_t>(kWindowTokens, context_length / 2) / 3, 1);
  tokens.erase(tokens.begin(),
               tokens.begin() + static_cast<ptrdiff_t>(CoarseStart(tokens.size(), 2 * step, step)));
  MarkStart(tokenizer, tokens);
  return window;
}

}  // namespace nextword
