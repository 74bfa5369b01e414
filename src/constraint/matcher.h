// Holds a text to a constraint, byte by byte, and says which tokens may come next.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "constraint/token_trie.h"

namespace nextword {

// A place in a constraint. It is cheap to copy: copies share the program and its automaton, so they must
// all stay on one thread. Every answer depends on the program, the vocabulary and the text alone.
class Matcher {
 public:
  // What TokensToClose gives if the vocabulary cannot spell the rest of any match.
  static constexpr int kNever = 1 << 28;

  // `program` comes from web/lib/constraint/compile.ts, and is copied. The automaton is built afresh
  // whenever it has grown by `cache_bytes`.
  static absl::StatusOr<Matcher> Start(std::span<const int32_t> program, std::shared_ptr<TokenTrie> trie,
                                       size_t cache_bytes = 2 << 20);

  // Returns false, and changes nothing, if no match could follow.
  bool Accept(std::string_view bytes);

  // Whether the text so far is a whole match, and whether a longer one starts with it.
  bool IsMatch() const;
  bool CanContinue() const;

  // A number of tokens in which a whole match is sure to be reachable. It is 0 only at a match.
  int TokensToClose() const;

  // Sets bit `id % 32` of word `id / 32` for each token after which TokensToClose() < tokens_left, and
  // clears the others. Some bit is set if 0 < TokensToClose() <= tokens_left. `mask` has mask_words() words.
  void FillMask(std::span<uint32_t> mask, int tokens_left) const;
  int mask_words() const;

  // What every match must go on with, up to kMaxForcedBytes. It may end inside a character.
  static constexpr size_t kMaxForcedBytes = 64;
  std::string ForcedBytes() const;

 private:
  struct Shared;
  struct Place;

  // The text's state in the present automaton.
  int State() const;

  std::shared_ptr<Shared> shared_;
  std::shared_ptr<Place> place_;  // Null for the empty text.
};

}  // namespace nextword
