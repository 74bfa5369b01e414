#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/token.h"

namespace nextword {

inline constexpr TokenId kNoToken = -1;

// The tokens that are cut out of a text by their spelling, before BPE sees it. A trie of bytes.
class AddedTokens {
 public:
  struct Match {
    TokenId token = kNoToken;
    size_t size = 0;
  };

  void Add(std::string_view spelling, TokenId token);

  // The longest token that `text` starts with. Its size is 0 if there is none.
  Match LongestPrefix(std::string_view text) const;

 private:
  // The root is node 0. It is nobody's child or sibling, so 0 also means "none".
  struct Node {
    char byte = 0;
    TokenId token = kNoToken;
    uint32_t first_child = 0;
    uint32_t next_sibling = 0;
  };

  uint32_t Child(uint32_t parent, char byte) const;

  std::vector<Node> nodes_ = {Node{}};
};

}  // namespace nextword
