#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/token.h"

namespace nextword {

class KvPage;

inline constexpr int kPageTokens = 32;

constexpr int PagesFor(int tokens) { return (tokens + kPageTokens - 1) / kPageTokens; }

// The tokens that a model has read, with their keys and values. Copies share pages until one writes.
struct Sequence {
  std::vector<TokenId> tokens;
  std::vector<std::shared_ptr<KvPage>> pages;  // empty for a model that needs none

  int size() const { return static_cast<int>(tokens.size()); }

  void Truncate(int length) {
    if (length < size()) tokens.resize(length);
    if (const size_t needed = PagesFor(size()); needed < pages.size()) pages.resize(needed);
  }
};

}  // namespace nextword
