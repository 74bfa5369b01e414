// What the model reads for autocomplete: the caller's context, and then the end of the draft.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/token.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

struct CompletionWindow {
  std::vector<TokenId> prompt;  // up to the last word
  std::vector<TokenId> word;    // the last word, with the space before it; it may be half typed
  std::vector<TokenId> next;    // the prompt once the window has moved; empty unless that is near
};

// What comes before the draft: the context and a blank line. It is an error if the context is over the limit.
absl::StatusOr<std::vector<TokenId>> EncodeContext(std::string_view context, const Tokenizer& tokenizer,
                                                   int context_length);

// The window's start depends on the draft alone, so the same text always gets the same suggestions. It moves
// in coarse steps, so most keystrokes find its keys and values cached.
CompletionWindow WindowOf(std::span<const TokenId> context, std::string_view draft,
                          const Tokenizer& tokenizer, int context_length);

}  // namespace nextword
