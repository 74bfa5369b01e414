#include "decoding/completion_window.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "decoding/completion_words.h"
#include "decoding/prompt.h"

namespace nextword {
namespace {

// A short context length is shared out as 4/8 for the context, 3/8 for the window and 1/8 for a suggestion.
constexpr int kMaxContextTokens = 2048;
constexpr size_t kMaxContextBytes = 65536;  // so that a huge one is refused without tokenizing it all
constexpr int kMaxWindowTokens = 384;
constexpr size_t kNoticeTokens = 32;  // how long before a move the next window is named
constexpr int kMaxWordTokens = 4;

// Where a window may start: at `place`, or if possible at a space shortly before it.
size_t Boundary(std::string_view draft, size_t place, size_t reach) {
  for (size_t back = 1; back <= std::min(reach, place); ++back) {
    if (draft[place - back] == ' ') return place - back;
  }
  return place - LastChar(draft.substr(0, place)).size();
}

CompletionWindow WindowFrom(size_t start, std::span<const TokenId> context, std::string_view draft,
                            const Tokenizer& tokenizer) {
  std::vector<TokenId> tokens = start == 0 && context.empty()
                                    ? tokenizer.Encode(draft, /*special=*/false)
                                    : tokenizer.EncodeContinuation(draft.substr(start));
  CompletionWindow window;
  for (int taken = 0; taken < kMaxWordTokens && !tokens.empty(); ++taken) {
    window.word.insert(window.word.begin(), tokens.back());
    tokens.pop_back();
    if (!ContinuesWord(tokenizer.Bytes(window.word.front()))) break;
  }
  tokens.insert(tokens.begin(), context.begin(), context.end());
  MarkStart(tokenizer, tokens);
  window.prompt = std::move(tokens);
  return window;
}

}  // namespace

absl::StatusOr<std::vector<TokenId>> EncodeContext(std::string_view context, const Tokenizer& tokenizer,
                                                   int context_length) {
  // A model makes poor use of a text's first token, so if it has no BOS, a line break takes that place.
  if (context.empty()) return tokenizer.Encode(tokenizer.prompt_prefix() ? "" : "\n", /*special=*/false);
  const bool huge = context.size() > kMaxContextBytes;
  const size_t count = tokenizer.Encode(context.substr(0, kMaxContextBytes), /*special=*/false).size();
  const size_t limit = std::min(kMaxContextTokens, context_length / 2);
  if (count > limit) {
    return ContextFull("context has ", huge ? "over " : "", count, " tokens, but the limit is ", limit,
                       ". Pass a part of it.");
  }
  if (huge)
    return InvalidArgument("context has ", context.size(), " bytes, but the limit is ", kMaxContextBytes,
                           ".");

  // Line breaks are split differently at the end of a text than before a word.
  std::vector<TokenId> tokens = tokenizer.Encode(std::string(context) + "\n\nA", /*special=*/false);
  tokens.pop_back();
  return tokens;
}

// The draft is cut into blocks of bytes, and the window is as many of the last blocks as fit.
CompletionWindow WindowOf(std::span<const TokenId> context, std::string_view draft,
                          const Tokenizer& tokenizer, int context_length) {
  const size_t limit = std::clamp(context_length / 8 * 3, 2, kMaxWindowTokens);
  const size_t block_bytes = limit * 2 / 3;
  size_t start = draft.size();
  size_t next_start = start;
  size_t count = 0;
  for (size_t block = draft.size() / block_bytes; start > 0; --block) {
    const size_t earlier = Boundary(draft, block * block_bytes, block_bytes / 4);
    const size_t more = tokenizer.EncodeContinuation(draft.substr(earlier, start - earlier)).size();
    if (count > 0 && count + more > limit) break;
    count += more;
    next_start = std::exchange(start, earlier);
  }
  CompletionWindow window = WindowFrom(start, context, draft, tokenizer);
  if (count + kNoticeTokens > limit) window.next = WindowFrom(next_start, context, draft, tokenizer).prompt;
  return window;
}

}  // namespace nextword
