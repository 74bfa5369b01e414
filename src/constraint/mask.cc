// A mask is a walk of the vocabulary's trie, as in llguidance (https://github.com/guidance-ai/llguidance).
#include "constraint/mask.h"

#include <algorithm>

namespace nextword {
namespace {

// A subtree of fewer nodes is quicker to walk than to reason about.
constexpr int kLargeSubtree = 24;

}  // namespace

void Mask::Update(Automaton& automaton, const TokenTrie& trie, int state, int tokens_left) {
  tokens_left_ = std::clamp(tokens_left, 0, Automaton::kNever);
  if (state == state_ && tokens_left_ >= fewest_left_ && tokens_left_ <= most_left_) return;
  state_ = state;
  fewest_left_ = 0;
  most_left_ = Automaton::kNever;
  words_ = std::vector<uint32_t>(trie.mask_words());

  const TokenTrie::Node* nodes = trie.nodes();
  const TokenTrie::Token* tokens = trie.tokens();
  std::vector<int> state_at_depth(trie.max_depth() + 1, state);
  int judged = Automaton::kDead;
  bool admitted = false;
  for (int index = 1; index < nodes[TokenTrie::kRoot].end;) {
    const TokenTrie::Node& node = nodes[index];
    const int next = automaton.Next(state_at_depth[node.depth - 1], node.byte);
    if (next == Automaton::kDead) {
      index = node.end;
      continue;
    }
    state_at_depth[node.depth] = next;
    for (int token = node.first_token; token < nodes[index + 1].first_token; ++token) {
      if (next != judged) admitted = Admits(automaton, next);
      judged = next;
      const uint32_t id = tokens[token].id;
      words_[id / 32] |= uint32_t{admitted} << (id % 32);
    }
    const bool done = node.end - index >= kLargeSubtree && AddSubtreeAtOnce(automaton, trie, index, next);
    index = done ? node.end : index + 1;
  }
}

bool Mask::Admits(Automaton& automaton, int state) {
  // With no limit, it is enough to know that a way out exists. Counting its tokens takes longer.
  const bool surely_fits =
      tokens_left_ == Automaton::kNever && state != Automaton::kDead && automaton.always_closes();
  const int tokens_to_close = surely_fits ? Automaton::kNever - 1 : automaton.TokensToClose(state);
  if (tokens_to_close >= tokens_left_) {
    most_left_ = std::min(most_left_, tokens_to_close);
    return false;
  }
  fewest_left_ = std::max(fewest_left_, tokens_to_close + 1);
  return true;
}

// Inside a string or a run such as \w+, all the bytes below a node tend to act alike. Then a token's length
// alone decides, and the subtree needs no walk. Returns false if that is not so here.
bool Mask::AddSubtreeAtOnce(Automaton& automaton, const TokenTrie& trie, int index, int state) {
  const TokenTrie::Node* nodes = trie.nodes();
  const TokenTrie::Node& node = nodes[index];
  if (node.height >= 64 || (node.groups & TokenTrie::kUnprintable) != 0) return false;

  uint64_t lengths = 0;  // Bit n admits the tokens that end n bytes below the node.
  for (int below = 1; below <= node.height && state != Automaton::kDead; ++below) {
    if ((node.groups & ~automaton.TypicalGroups(state)) != 0) return false;
    const int next = automaton.Next(state, Automaton::kTypicalByte);
    const bool loops = next == state;
    if (Admits(automaton, next)) lengths |= (loops ? ~uint64_t{0} : 1) << below;
    if (loops) break;
    state = next;
  }
  if (lengths == 0) return true;

  uint32_t* words = words_.data();
  const int depth = node.depth;
  const TokenTrie::Token* end = trie.tokens() + nodes[node.end].first_token;
  for (const TokenTrie::Token* token = trie.tokens() + nodes[index + 1].first_token; token != end; ++token) {
    const uint32_t id = token->id;
    words[id / 32] |= static_cast<uint32_t>((lengths >> (token->length - depth)) & 1) << (id % 32);
  }
  return true;
}

}  // namespace nextword
