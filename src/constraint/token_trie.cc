#include "constraint/token_trie.h"

#include <algorithm>
#include <limits>
#include <string_view>

namespace nextword {

TokenTrie::TokenTrie(const Tokenizer& tokenizer, int vocab_size) : mask_words_((vocab_size + 31) / 32) {
  AddNodes(tokenizer, vocab_size);
  SumUpSubtrees();
  for (int node = 1; node < nodes_[kRoot].end; node = nodes_[node].end) {
    const int byte = nodes_[node].byte;
    root_children_[byte] = node;
    if (!IsToken(node)) continue;
    for (int run = node; run != kRoot; run = Child(run, byte)) {
      if (IsToken(run)) longest_run_[byte] = nodes_[run].depth;
    }
  }
}

// A radix sort from the first byte on. The tokens that share a prefix are a list, linked by `next`.
void TokenTrie::AddNodes(const Tokenizer& tokenizer, int vocab_size) {
  constexpr int kNone = -1;
  std::vector<int> next(vocab_size);
  int all = kNone;
  for (TokenId id = 0; id < vocab_size; ++id) {
    const size_t length = tokenizer.Bytes(id).size();
    if (length == 0 || length > std::numeric_limits<uint16_t>::max() || tokenizer.IsControl(id)) continue;
    next[id] = all;
    all = id;
  }

  // Until a node is placed, `first_token` is the head of its list.
  std::vector<Node> waiting;
  waiting.push_back({.first_token = all});
  std::array<size_t, 256> child_at{};
  while (!waiting.empty()) {
    Node node = waiting.back();
    waiting.pop_back();
    const size_t first_child = waiting.size();
    TokenId id = node.first_token;
    node.first_token = static_cast<int>(tokens_.size());
    nodes_.push_back(node);
    max_depth_ = std::max<int>(max_depth_, node.depth);
    while (id != kNone) {
      const TokenId following = next[id];
      const std::string_view bytes = tokenizer.Bytes(id);
      if (bytes.size() == node.depth) {
        tokens_.push_back({id, node.depth});
      } else {
        const auto byte = static_cast<uint8_t>(bytes[node.depth]);
        size_t& at = child_at[byte];
        if (at < first_child || at >= waiting.size() || waiting[at].byte != byte) {
          at = waiting.size();
          waiting.push_back(
              {.first_token = kNone, .depth = static_cast<uint16_t>(node.depth + 1), .byte = byte});
        }
        next[id] = waiting[at].first_token;
        waiting[at].first_token = id;
      }
      id = following;
    }
  }
  nodes_.push_back({.first_token = static_cast<int>(tokens_.size())});
}

void TokenTrie::SumUpSubtrees() {
  for (int index = static_cast<int>(nodes_.size()) - 2; index >= 0; --index) {
    Node& node = nodes_[index];
    node.end = index + 1;
    while (nodes_[node.end].depth > node.depth) {
      const Node& child = nodes_[node.end];
      node.groups |= child.groups | GroupOf(child.byte);
      node.height = std::clamp<int>(child.height + 1, node.height, 255);
      node.end = child.end;
    }
  }
}

int TokenTrie::Child(int node, int byte) const {
  if (node == kRoot) return root_children_[byte];
  const Node* all = nodes();
  for (int child = node + 1; child < all[node].end; child = all[child].end) {
    if (all[child].byte == byte) return child;
  }
  return kRoot;
}

uint32_t TokenTrie::GroupOf(int byte) {
  if (byte < ' ' || byte > '~') return kUnprintable;
  if (byte >= 'a' && byte <= 'z') return 2;
  if (byte >= 'A' && byte <= 'Z') return 4;
  if (byte >= '0' && byte <= '9') return 8;
  // Signs share the other 28 bits. Sharing can only cost speed.
  return 16U << (byte % 28);
}

}  // namespace nextword
