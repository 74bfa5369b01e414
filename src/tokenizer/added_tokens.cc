#include "tokenizer/added_tokens.h"

namespace nextword {

uint32_t AddedTokens::Child(uint32_t parent, char byte) const {
  uint32_t child = nodes_[parent].first_child;
  while (child != 0 && nodes_[child].byte != byte) child = nodes_[child].next_sibling;
  return child;
}

void AddedTokens::Add(std::string_view spelling, TokenId token) {
  uint32_t node = 0;
  for (const char byte : spelling) {
    uint32_t child = Child(node, byte);
    if (child == 0) {
      child = static_cast<uint32_t>(nodes_.size());
      nodes_.push_back({.byte = byte, .next_sibling = nodes_[node].first_child});
      nodes_[node].first_child = child;
    }
    node = child;
  }
  nodes_[node].token = token;
}

AddedTokens::Match AddedTokens::LongestPrefix(std::string_view text) const {
  Match longest;
  uint32_t node = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    node = Child(node, text[i]);
    if (node == 0) break;
    if (nodes_[node].token != kNoToken) longest = {nodes_[node].token, i + 1};
  }
  return longest;
}

}  // namespace nextword
