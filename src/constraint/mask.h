#pragma once

#include <cstdint>
#include <vector>

#include "constraint/automaton.h"
#include "constraint/token_trie.h"

namespace nextword {

// The tokens that may follow a state, with so many tokens left.
class Mask {
 public:
  // Does nothing if the words are already right.
  void Update(Automaton& automaton, const TokenTrie& trie, int state, int tokens_left);

  const std::vector<uint32_t>& words() const { return words_; }

 private:
  bool Admits(Automaton& automaton, int state);
  bool AddSubtreeAtOnce(Automaton& automaton, const TokenTrie& trie, int index, int state);

  std::vector<uint32_t> words_;
  int state_ = Automaton::kDead;
  int tokens_left_ = 0;

  // The words would be the same for any number of tokens left in this range.
  int fewest_left_ = 0;
  int most_left_ = -1;
};

}  // namespace nextword
