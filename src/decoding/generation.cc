#include "decoding/generation.h"

#include <algorithm>
#include <span>
#include <utility>

#include "sampling/draw.h"

namespace nextword {
namespace {

// Each token that is scored in a pass holds a row of logits until its turn.
constexpr int kMaxScoredAhead = 15;

absl::Status Check(const Decoder& decoder, const Session& session, const GenerationOptions& options) {
  RETURN_IF_ERROR(PlanStages(options.sampling, decoder.engine.model().vocab_size()).status());
  if (options.speculation == Speculation::kDraft && decoder.draft == nullptr) {
    return InvalidArgument("speculate: \"draft\" needs a model that was loaded with the draft option.");
  }
  return options.forced ? session.CheckNext(*options.forced) : absl::OkStatus();
}

History HistoryOf(const Session& session, const Allowed* allowed, std::span<const float> processed) {
  History history = session.history(allowed);
  history.processed = processed;
  return history;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Generation>> Generation::Start(const Decoder& decoder, Session& session,
                                                              GenerationOptions options) {
  RETURN_IF_ERROR(Check(decoder, session, options));
  std::unique_ptr<Generation> generation(new Generation(decoder, session, std::move(options)));
  if (!generation->options_.forced) RETURN_IF_ERROR(session.state().CheckRoom(generation->ending()));
  return generation;
}

Generation::Generation(const Decoder& decoder, Session& session, GenerationOptions options)
    : decoder_(decoder), session_(session), options_(std::move(options)) {
  usage_.prompt_tokens = session_.size();
  if (const Ending end = ending(); end.tokens_left() == 0) finish_reason_ = end.limit();
}

bool Generation::done() const {
  return finish_reason_ || (options_.forced && usage_.new_tokens == std::ssize(*options_.forced));
}

absl::StatusOr<bool> Generation::Prepare() {
  if (!session_.ready() && !guesses_made_) {
    ASSIGN_OR_RETURN(guesses_made_, MakeGuesses());
    if (!guesses_made_) return false;
    session_.Guess(std::exchange(guesses_, {}));
  }
  return session_.Request();
}

absl::StatusOr<bool> Generation::MakeGuesses() {
  if (options_.forced) {
    const auto rest = std::span(*options_.forced).subspan(usage_.new_tokens);
    guesses_.assign(rest.begin(),
                    rest.begin() + std::clamp<ptrdiff_t>(std::ssize(rest) - 1, 0, kMaxScoredAhead));
    return true;
  }
  // The logits after the last token that may be generated are never needed.
  const int useful = ending().tokens_left() - 1;
  if (useful <= 0) return true;
  if (const TokenConstraint* constraint = session_.state().holding();
      constraint != nullptr && guesses_.empty()) {
    guesses_ = constraint->Dictated();
    guesses_.resize(std::min({static_cast<int>(guesses_.size()), useful, kMaxScoredAhead}));
    if (!guesses_.empty()) return true;
  }
  const int limit = std::min(budget_.limit(), useful);
  if (limit == 0 || options_.speculation == Speculation::kNone) return true;
  if (options_.speculation == Speculation::kDraft) {
    return drafter_.Extend(decoder_, session_, options_.sampling, limit, guesses_);
  }
  // Texts that share a pass already share the reading of the weights, which is all that a guess saves.
  if (session_.had_company()) return true;
  const double draw = IsGreedy(options_.sampling) ? 0 : DrawAt(options_.sampling.seed, session_.size());
  DecodingState state = session_.state();
  for (const TokenId guess :
       LookUpGuesses(session_.tokens(), MinMatch(decoder_.engine.model(), draw), limit)) {
    if (!state.Append(guess)) break;
    guesses_.push_back(guess);
  }
  return true;
}

absl::StatusOr<Step> Generation::AdvanceWith(std::span<const float> processed) {
  RETURN_IF_ERROR(decoder_.engine.CheckRoom(session_.size() + 1));
  const std::span<const float> logits = session_.logits();
  DecodingState state = session_.state();
  if (usage_.new_tokens == 0) state.BeginCall();
  Step step{};
  if (options_.forced) {
    step.id = (*options_.forced)[usage_.new_tokens];
    RETURN_IF_ERROR(decoder_.engine.model().CheckKnows(session_.tokens(), step.id));
  } else {
    const auto sample = [&](const Allowed* allowed) {
      return decoder_.sampler.Sample(logits, options_.sampling, HistoryOf(session_, allowed, processed),
                                     options_.draw);
    };
    ASSIGN_OR_RETURN(step.id, state.Choose(ending(), sample));
  }
  ASSIGN_OR_RETURN(step.stats, decoder_.sampler.Describe(logits, step.id, options_.top_logprobs));
  if (const auto& constraint = state.constraint(); constraint && decoder_.IsEnd(step.id))
    step.end_logprob = constraint->EndLogprob(logits);
  auto [delta, finish_reason, reasoning_delta] = state.Advance(step.id, ending());
  Push(step.id, state);

  // A forced text is not cut short where a recording ends: its next token fails.
  const bool may_end = !finish_reason && (!options_.forced || done());
  if (may_end && !decoder_.engine.model().CheckKnows(session_.tokens(), std::nullopt).ok()) {
    finish_reason = FinishReason::kUnrecorded;
    delta += state.Flush();
  }
  step.delta = std::move(delta);
  step.reasoning_delta = std::move(reasoning_delta);
  step.finish_reason = finish_reason_ = finish_reason;
  return step;
}

std::vector<Step> Generation::AdvanceAlone(int budget, absl::FunctionRef<bool()> may_run_pass) {
  std::vector<Step> steps;
  while (!done()) {
    const absl::StatusOr<bool> ready = Prepare();
    if (!ready.ok()) break;
    if (*ready) {
      absl::StatusOr<Step> step = Advance();
      if (!step.ok()) break;
      steps.push_back(*std::move(step));
    } else {
      if (!session_.waits_alone() || !may_run_pass()) break;
      decoder_.engine.RunPass(budget);
    }
  }
  return steps;
}

void Generation::Push(TokenId token, DecodingState after) {
  if (std::exchange(guesses_made_, false)) {
    last_guessed_ = session_.guess_count();
    last_accepted_ = 0;
    usage_.guessed += last_guessed_;
  }
  guesses_.clear();
  ++usage_.new_tokens;
  if (session_.Push(token, std::move(after))) {
    ++last_accepted_;
    ++usage_.accepted;
  } else {
    budget_.Record(last_guessed_, last_accepted_);
  }
}

Ending Generation::ending() const {
  Ending ending = session_.ending();
  if (options_.max_tokens) ending.max_tokens = *options_.max_tokens - usage_.new_tokens;
  ending.stops = options_.stop;
  ending.ignore_eos = options_.ignore_eos;
  return ending;
}

Outcome Generation::outcome() const {
  Usage usage = usage_;
  usage.cached_tokens = std::min(session_.reused_tokens(), usage.prompt_tokens);
  return {finish_reason_.value_or(FinishReason::kLength), usage};
}

absl::StatusOr<Trace> InspectNext(const Decoder& decoder, const Session& session,
                                  const SamplingOptions& sampling, const InspectOptions& inspect,
                                  std::span<const float> processed) {
  Trace trace;
  const auto trace_choice = [&](const Allowed* allowed) -> absl::StatusOr<TokenId> {
    ASSIGN_OR_RETURN(trace, decoder.sampler.Inspect(session.logits(), sampling,
                                                    HistoryOf(session, allowed, processed), inspect));
    return trace.chosen;
  };
  RETURN_IF_ERROR(DecodingState(session.state()).Choose(session.ending(), trace_choice).status());
  return trace;
}

}  // namespace nextword
