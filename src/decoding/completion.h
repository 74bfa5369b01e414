// Autocomplete. A half-typed word is tokenized unlike the whole word, which misleads a model. So the last
// word is taken off, and the model spells it again with any tokens that agree with what was typed
// ("healing"). The best ways on from there are then extended greedily for as long as the model is confident,
// and cut back to where a phrase or an expression could end.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "decoding/completion_cache.h"
#include "decoding/completion_code.h"
#include "decoding/completion_corpus.h"
#include "decoding/completion_recall.h"
#include "decoding/completion_words.h"
#include "decoding/decoder.h"
#include "decoding/held_text.h"
#include "decoding/session.h"
#include "decoding/step.h"

namespace nextword {

struct CompletionOptions {
  int count = 3;
  double min_probability = 0.03;
  std::optional<int> max_tokens;
  std::vector<std::string> stop;
  std::string context;
  std::string suffix;
  bool code = false;
  std::shared_ptr<const Corpus> corpus;
};

// A suggestion up to a place where it could end.
struct SuggestionPrefix {
  std::string text;
  double logprob;
};

struct Suggestion {
  std::vector<Step> steps;                 // their deltas spell only what is to be appended
  double logprob = 0;                      // given what was typed
  std::string text;                        // the deltas, joined
  std::vector<SuggestionPrefix> prefixes;  // shortest first; the last is all of it
  double worth = 0;  // the chance of its first word; 0 for one byte, which is as quickly typed as accepted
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

  // Distinct, and in the order of their worth.
  std::vector<Suggestion> results() const;

 private:
  // Tokens that spell the start of the typed word, or all of it.
  struct Spelling {
    std::shared_ptr<Session> session;
    size_t typed;    // how many of the word's bytes they spell
    double logprob;  // of all of them
  };

  // A way on from a spelling: one token, or those of a recalled word.
  struct Choice {
    Spelling parent;
    std::vector<TokenId> tokens;
    double logprob;  // of the parent's tokens and these
    bool recalled = false;
  };

  struct Growing {
    std::shared_ptr<Session> session;
    std::string bytes;            // of its tokens since the prompt, so they start with the typed word
    std::vector<TokenId> forced;  // tokens still to be taken, whatever their chances
    bool recalled;                // those tokens finish a word
    HeldText held;
    Suggestion so_far;
    std::vector<double> logprobs;  // of code: so_far's, after each of its steps
    size_t result;                 // its place in results_, which holds it up to its last good end
  };

  Completion(CompletionCache& cache, std::string_view text, CompletionOptions options);

  absl::StatusOr<std::span<const float>> NextLogprobs(const Session& session, std::string_view typed = {});
  absl::Status Heal();
  absl::Status Expand(const Spelling& spelling, std::vector<Choice>& within_word);
  void TakeWordAsTyped();
  void OfferRecalledWord();
  absl::Status OfferCorpusWord();
  absl::StatusOr<double> ChanceThatWordStarts();
  void OfferWord(std::string_view rest, double chance);
  void StartGrowing();
  absl::StatusOr<bool> Grow(Growing& growing);
  absl::StatusOr<bool> GrowProse(Growing& growing, TokenId token, float logprob);
  absl::StatusOr<bool> GrowCode(Growing& growing, std::span<const float> logprobs, TokenId token);
  bool EndCode(const Growing& growing, CodeGap::Stop stop, std::string_view next = {});
  bool FollowName(Growing& growing);
  absl::StatusOr<bool> Append(Growing& growing, TokenId token);
  absl::StatusOr<bool> IsGoodEnd(const Growing& growing);
  void EndHere(const Growing& growing);

  CompletionCache& cache_;
  const Decoder& decoder_;
  CompletionOptions options_;
  int max_tokens_;
  Suffix suffix_;
  CodeGap code_gap_;
  Recall recall_;
  std::shared_ptr<Session> prompt_;
  std::string word_;
  std::vector<TokenId> word_tokens_;
  std::vector<Spelling> spellings_;
  std::vector<Choice> openings_;  // the best that reach past the typed word, and are not yet grown
  double typed_chance_ = 0;       // the total chance of all that reach past it
  std::vector<Growing> growing_;
  std::vector<Suggestion> results_;
  std::vector<float> mixed_;  // what NextLogprobs() last gave, if there is a corpus
};

}  // namespace nextword
