#pragma once

#include <span>
#include <vector>

#include "base/token.h"
#include "model/sequence.h"

namespace nextword {

int CommonPrefix(std::span<const TokenId> a, std::span<const TokenId> b);

// What finished calls have read, kept so that a later prompt which starts alike need not be read again.
class PrefixCache {
 public:
  void Add(Sequence sequence);

  // Frees pages for other work. False if there was nothing to drop.
  bool DropOldest();

  const std::vector<Sequence>& sequences() const { return sequences_; }

 private:
  std::vector<Sequence> sequences_;  // newest first
};

}  // namespace nextword
