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

  // `program` comes from web/lib/constraint/compile.ts, and is copied.
  static absl::StatusOr<Matcher> Start(std::span<const int32_t> program, std::shared_ptr<TokenTrie> trie);

  // Returns false, and changes nothing, if no match could follow.
  bool Accept(std::string_view bytes);

  // Whether the text so far is a whole match, and whether a longer one starts with it.
  bool IsMatch() const;
  bool CanContinue() const;

  // A number of tokens in which a whole match is sure to be reachable. It is 0 only at a match.
  int TokensToClose() const;

  // Sets bit `id % 32` of word `id / 32` for each token after which TokensToClose() < tokens_left, and
  // clears the others. Some bit is set if 0 < TokensToClose() <= tokens_left. `mask` has
  // TokenTrie::mask_words() words.
  void FillMask(std::span<uint32_t> mask, int tokens_left) const;

  // What every match must go on with. It may end inside a character.
  std::string ForcedBytes() const;

 private:
  struct Place;
  std::shared_ptr<const Place> place_;
};

}  // namespace nextword
