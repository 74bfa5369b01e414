// A writer's earlier texts, as a personal n-gram model to mix with the neural one (Chen et al., 2019, "Gmail
// Smart Compose"). A suffix array gives the counts of n-grams of every length at once. It is of bytes, so
// making it needs no tokenizer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/token.h"
#include "tokenizer/tokenizer.h"

namespace nextword {

class Corpus {
 public:
  struct Vote {
    TokenId token;
    double weight;
  };

  struct Word {
    std::string_view rest;
    double count = 0;
  };

  explicit Corpus(std::string text);

  size_t size() const { return text_.size(); }

  // The tokens with which the writer has gone on from the last words of `history`, and then with
  // `typed`. The strongest is first. The weights sum to less than 1, and the remainder is the model's share.
  std::vector<Vote> Votes(std::string_view history, std::string_view typed, const Tokenizer& tokenizer) const;

  // About the commonest word that goes on from `start`.
  Word CommonestWord(std::string_view start) const;

 private:
  // The last few words of a draft, and where the corpus has them.
  struct Match {
    std::vector<uint32_t> places;  // in the order of what follows them
    size_t size;
    double discount;    // the chance that one such place is an accident
    bool follows_word;  // in the draft
  };

  // How the match's places share out among the tokens that follow them.
  std::vector<Vote> Shares(const Match& match, std::string_view typed, const Tokenizer& tokenizer) const;

  // What follows a match of `size` bytes, as far as another must agree to be a use of the same phrase.
  std::string_view PhraseAfter(uint32_t place, size_t size) const;

  // In how many different ways these uses were led into.
  int CountLeads(std::span<const uint32_t> uses, bool follows_word) const;

  // None if `place` is inside a token: the model's "Thank" is no start of the writer's "Thanks".
  std::optional<TokenId> TokenAt(size_t place, std::string_view phrase, const Tokenizer& tokenizer) const;

  // Where `pattern` stands in the text, from the start of a word.
  std::span<const uint32_t> Find(std::string_view pattern) const;
  std::string_view From(size_t place, size_t size) const;

  std::string text_;
  std::vector<uint32_t> word_starts_;  // in the order of the text that follows each
};

}  // namespace nextword
