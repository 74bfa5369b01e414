#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/token.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// A model's vocabulary, arranged for masks. Control tokens and empty tokens are left out.
class TokenTrie {
 public:
  // Nodes are in depth-first order, so a subtree is a run of nodes, and its tokens are a run of tokens.
  struct Node {
    int32_t end = 0;          // The node after this subtree.
    int32_t first_token = 0;  // The node's own tokens end where the next node's begin.
    uint32_t groups = 0;      // The GroupOf each byte below this node.
    uint16_t depth = 0;
    uint8_t height = 0;  // The longest way down, or 255 if it is longer.
    uint8_t byte = 0;
  };

  struct Token {
    TokenId id;
    int32_t length;
  };

  static constexpr int kRoot = 0;

  // `vocab_size` is the number of logits.
  TokenTrie(const Tokenizer& tokenizer, int vocab_size);

  int mask_words() const { return mask_words_; }
  int max_depth() const { return max_depth_; }

  // One more node follows the root's subtree, to end the last run of tokens.
  const Node* nodes() const { return nodes_.data(); }
  const Token* tokens() const { return tokens_.data(); }

  bool IsToken(int node) const { return nodes_[node].first_token < nodes_[node + 1].first_token; }

  // Gives kRoot if there is no such child.
  int Child(int node, int byte) const;

  // The length of the longest token that only repeats `byte`, or 0 if the byte alone is no token.
  int LongestRun(int byte) const { return longest_run_[byte]; }

  // One bit, shared by bytes that constraints tend to treat alike, such as all lower-case letters.
  static uint32_t GroupOf(int byte);
  static constexpr uint32_t kUnprintable = 1;

 private:
  void AddNodes(const Tokenizer& tokenizer, int vocab_size);
  void SumUpSubtrees();

  int mask_words_;
  int max_depth_ = 0;
  std::vector<Node> nodes_;
  std::vector<Token> tokens_;
  std::array<int, 256> root_children_{};
  std::array<int, 256> longest_run_{};
};

}  // namespace nextword
