#pragma once

#include <algorithm>

#include "base/token.h"
#include "decoding/engine.h"
#include "decoding/session.h"
#include "sampling/sampler.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

// What every way of decoding needs. The parts must outlive the work that uses them.
struct Decoder {
  const Tokenizer& tokenizer;
  Sampler& sampler;
  Engine& engine;
  Engine* draft = nullptr;  // runs a smaller model with the same vocabulary

  bool IsEnd(TokenId token) const { return std::ranges::count(tokenizer.end_tokens(), token) > 0; }
};

}  // namespace nextword
