// Autocomplete. A half-typed word is tokenized unlike the whole word, which misleads a model. So the last
// word is taken off, and the model spells it again with any tokens that agree with what was typed
// ("healing"). The likeliest ways on from there are then extended greedily for as long as the model is
// confident.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "decoding/completion_cache.h"
#include "decoding/completion_words.h"
#include "decoding/decoder.h"
#include "decoding/session.h"
#include "decoding/step.h"

namespace nextword {

struct CompletionOptions {
  int count = 3;
  double min_probability = 0.03;
  int max_tokens = 8;
  std::vector<std::string> stop;
  std::string context;
  std::string suffix;
};

struct Suggestion {
  std::vector<Step> steps;  // their deltas spell only what is to be appended
  double logprob = 0;       // given what was typed
};

class Completion {
 public:
  // `cache` must outlive the completion.
  static absl::StatusOr<std::unique_ptr<Completion>> Start(CompletionCache& cache, std::string_view text,
                                                           CompletionOptions options);
  ~Completion();

  bool done() const { return spellings_.empty() && growing_.empty(); }

  // True when Advance() can run. Otherwise run a pass of the engine and ask again.
  absl::StatusOr<bool> Prepare();
  absl::Status Advance();

  // Distinct, and in the order of how likely their first tokens are.
  std::vector<Suggestion> results() const;

 private:
  // One more token after a session.
  struct Choice {
    std::shared_ptr<Session> parent;
    TokenId token;
    size_t typed;    // how many of the word's bytes the parent spells
    double logprob;  // of all its tokens since the prompt
  };

  // Tokens that spell the start of the typed word, or all of it.
  struct Spelling {
    std::shared_ptr<Session> session;
    size_t typed;
    double logprob;
  };

  struct Growing {
    std::shared_ptr<Session> session;
    Suggestion so_far;
    std::string text;  // the typed word, and then the suggestion
    size_t result;     // its place in results_, which holds it up to its last whole word
  };

  Completion(CompletionCache& cache, std::string_view text, CompletionOptions options);

  absl::Status Heal();
  absl::Status Expand(const Spelling& spelling, std::vector<Choice>& within_word);
  void TakeWordAsTyped();
  absl::Status StartGrowing();
  absl::StatusOr<bool> Grow(Growing& growing);

  CompletionCache& cache_;
  const Decoder& decoder_;
  CompletionOptions options_;
  Suffix suffix_;
  std::shared_ptr<Session> prompt_;
  std::string word_;
  std::vector<TokenId> word_tokens_;
  std::vector<Spelling> spellings_;
  std::vector<Choice> openings_;  // the likeliest tokens that reach past the typed word
  double typed_chance_ = 0;       // the total chance of all such tokens
  std::vector<Growing> growing_;
  std::vector<Suggestion> results_;
};

}  // namespace nextword
