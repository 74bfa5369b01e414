// Everything that web/lib/worker can call. A method that can fail returns an Error in place of its result.
#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <memory>
#include <utility>
#include <vector>

#include "base/thread_pool.h"
#include "converted.h"
#include "decoding/beam_run.h"
#include "decoding/choosing.h"
#include "decoding/generation.h"
#include "decoding/internals.h"
#include "decoding/prompt.h"
#include "model.h"
#include "model/fingerprint.h"
#include "model/stored_page.h"
#include "tokenizer_loader.h"

namespace nextword::wasm {
namespace {

using absl::Status;
using absl::StatusOr;
using emscripten::class_;
using emscripten::register_type;
using emscripten::return_value_policy::reference;
using Bytes = std::vector<uint8_t>;
using Tokens = std::vector<TokenId>;
EMSCRIPTEN_DECLARE_VAL_TYPE(Question);

// The TypeScript names of the converted types, for the generated declarations.
#define WIRE(name) "import('../../web/lib/protocol.ts')." name

EMSCRIPTEN_BINDINGS(types) {
  register_type<Text>("string");
  register_type<Question>("(() => boolean)");
  register_type<Bytes>("Uint8Array");
  register_type<Tokens>("ArrayLike<number>");
  register_type<std::vector<float>>("ArrayLike<number>");
  register_type<std::span<const float>>("Float32Array");
  register_type<std::vector<ByteRange>>("readonly number[]");
  register_type<std::vector<TableRow>>("Record<string, Record<string, number>>");
  register_type<LoadOptions>(WIRE("CoreLoadOptions"));
  register_type<SamplingOptions>(WIRE("WireInspecting"));
  register_type<InspectOptions>(WIRE("WireInspecting"));
  register_type<GenerationOptions>(WIRE("WireGenerating"));
  register_type<BeamOptions>(WIRE("WireBeamOptions"));
  register_type<Vocabulary>(WIRE("WireVocabulary"));
  register_type<ChatTemplate>(WIRE("WireChatTemplate"));
  register_type<ModelFacts>(WIRE("ModelFacts"));
  register_type<Outcome>(WIRE("WireOutcome"));
  register_type<std::vector<BeamResult>>(WIRE("WireHypothesis[]"));
  register_type<Status>("Error | undefined");
  register_type<StatusOr<bool>>("Error | boolean");
  register_type<StatusOr<Text>>("Error | string");
  register_type<StatusOr<Step>>("Error | " WIRE("WireStep"));
  register_type<std::vector<Step>>(WIRE("WireStep[]"));
  register_type<StatusOr<Trace>>("Error | " WIRE("WireTrace"));
  register_type<StatusOr<std::vector<BeamNode>>>("Error | " WIRE("WireBeam[]"));
  register_type<Made<Tokenizer>>("Error | Tokenizer");
  register_type<Made<Model>>("Error | Model");
  register_type<Choosing::Choices>("readonly ArrayLike<number>[]");
  register_type<StatusOr<std::vector<ChoiceChance>>>("Error | " WIRE("WireChance[]"));
  register_type<StatusOr<std::vector<LayerInternals>>>("Error | " WIRE("WireLayer[]"));
  register_type<Made<Probe>>("Error | Probe");
  register_type<Made<Choosing>>("Error | Choosing");
  register_type<Made<TokenConstraint>>("Error | TokenConstraint");
  register_type<Made<Session>>("Error | Session");
  register_type<Made<Generation>>("Error | Generation");
  register_type<Made<BeamRun>>("Error | BeamRun");
}

Made<Model> FinishModel(Loader& loader) {
  ASSIGN_OR_RETURN(LoadedModel loaded, loader.Finish());
  return std::make_unique<Model>(std::move(loaded));
}

Made<Model> MakeTable(const std::vector<TableRow>& rows, const LoadOptions& options) {
  ASSIGN_OR_RETURN(TableModel table,
                   MakeTableModel(rows, options.context_length.value_or(kTableContextLength)));
  const ModelInfo info{
      .name = "table", .architecture = "table", .quantization = "F32", .fingerprint = TableFingerprint(rows)};
  return std::make_unique<Model>(LoadedModel{std::move(table.model), std::move(table.tokenizer), info});
}

EMSCRIPTEN_BINDINGS(loading) {
  class_<ThreadPool>("ThreadPool").constructor<int>().function("size", &ThreadPool::size);

  class_<Loader>("Loader")
      .constructor<LoadOptions, ThreadPool&>()
      .function(
          "feed", +[](Loader& loader, const Bytes& bytes) { return loader.Feed(bytes); })
      .function("endPart", &Loader::EndPart)
      .function("finish", &FinishModel);

  class_<TokenizerLoader>("TokenizerLoader")
      .constructor<>()
      .function(
          "feed", +[](TokenizerLoader& loader, const Bytes& bytes) { return loader.Feed(bytes); })
      .function("finish", &TokenizerLoader::Finish);

  emscripten::function("makeTable", &MakeTable);
}

StatusOr<Text> Decode(const Tokenizer& tokenizer, const Tokens& tokens, int vocab_size) {
  RETURN_IF_ERROR(CheckTokens(tokens, vocab_size));
  return Text{tokenizer.Decode(tokens)};
}

EMSCRIPTEN_BINDINGS(text) {
  using T = const Tokenizer&;
  class_<Tokenizer>("Tokenizer")
      .function("size", &Tokenizer::size)
      .function("needsNfc", &Tokenizer::needs_nfc)
      .function("chatTemplate", &Tokenizer::chat_template)
      .function(
          "vocabulary", +[](T self, int size) { return Vocabulary{&self, size}; })
      .function(
          "encode", +[](T self, const Text& text, bool special) { return self.Encode(text.utf8, special); })
      .function(
          "encodePrompt", +[](T self, const Text& text) { return EncodePrompt(self, text.utf8); })
      .function(
          "encodeContinuation", +[](T self, const Text& text) { return self.EncodeContinuation(text.utf8); })
      .function(
          "encodeChat",
          +[](T self, const Text& text, const std::vector<ByteRange>& literal) {
            return self.EncodeChat(text.utf8, literal);
          })
      .function("decode", &Decode);
}

StatusOr<Trace> InspectLogits(const std::vector<float>& logits, const Tokens& history,
                              const SamplingOptions& sampling, const InspectOptions& inspect) {
  return Sampler().Inspect(logits, sampling, {history}, inspect);
}

StatusOr<Trace> InspectSession(Model& model, const Session& session, const SamplingOptions& sampling,
                               const InspectOptions& inspect, const std::vector<float>& processed) {
  return InspectNext(model.decoder(), session, sampling, inspect, processed);
}

Made<Probe> StartProbe(Model& model, const Session& session, int position, int top_count) {
  return Probe::Start(model.decoder(), session, position, top_count);
}

Made<Session> CreateSession(Model& model, const Tokens& prompt) {
  return Session::Create(model.engine(), prompt);
}

Made<Generation> StartGeneration(Model& model, Session& session, GenerationOptions options) {
  return Generation::Start(model.decoder(), session, std::move(options));
}

std::vector<Step> AdvanceAlone(Generation& generation, int budget, const Question& may_run_pass) {
  return generation.AdvanceAlone(budget, [&] { return may_run_pass().isTrue(); });
}

Made<BeamRun> StartBeamSearch(Model& model, Session& prompt, BeamOptions options) {
  return BeamRun::Start(model.decoder(), prompt, std::move(options));
}

Made<Choosing> StartChoosing(Model& model, Session& prompt, Choosing::Choices choices) {
  return Choosing::Start(model.decoder(), prompt, std::move(choices));
}

EMSCRIPTEN_BINDINGS(decoding) {
  emscripten::function("inspect", &InspectLogits);

  class_<Engine>("Engine").function("busy", &Engine::busy).function("runPass", &Engine::RunPass);

  class_<Model>("Model")
      .function("facts", &Model::facts)
      .function("tokenizer", &Model::tokenizer, reference())
      .function("engine", &Model::engine, reference())
      .function("useDraft", &Model::UseDraft)
      .function("compile", &Model::Compile)
      .function("choose", &StartChoosing)
      .function("createSession", &CreateSession)
      .function("inspect", &InspectSession)
      .function("internals", &StartProbe)
      .function("generate", &StartGeneration)
      .function("beamSearch", &StartBeamSearch);

  const class_<TokenConstraint> constraint("TokenConstraint");

  class_<Session>("Session")
      .function(
          "fork", +[](const Session& session) { return std::make_unique<Session>(session); })
      .function(
          "append", +[](Session& session, const Tokens& tokens) { return session.Append(tokens); })
      .function("think", &Session::Think)
      .function("constrain", &Session::Constrain)
      .function("truncate", &Session::Truncate)
      .function("request", &Session::Request)
      .function("logits", &Session::logits)
      .function(
          "tokens",
          +[](const Session& session) { return Tokens(session.tokens().begin(), session.tokens().end()); })
      .function("size", &Session::size)
      .function("reusedTokens", &Session::reused_tokens)
      .function("firstMissingPage", &Session::FirstMissingPage)
      .function(
          "restorePage",
          +[](Session& session, int index, const Bytes& file, const Text& fingerprint) {
            return session.RestorePage(index, file, fingerprint.utf8);
          })
      .function(
          "storedPageSize",
          +[](const Session& session, int index) { return StoredPageSize(session.read(), index); })
      .function(
          "storePage",
          +[](const Session& session, int index, const Text& fingerprint) {
            return StorePage(session.read(), index, fingerprint.utf8);
          })
      .function("keepPrefix", &Session::KeepPrefix);

  BindJob<Generation>("Generation")
      .function(
          "advanceWith",
          +[](Generation& self, const std::vector<float>& processed) { return self.AdvanceWith(processed); })
      .function("advanceAlone", &AdvanceAlone)
      .function("outcome", &Generation::outcome);
  BindJob<Choosing>("Choosing").function("results", &Choosing::results);
  BindJob<Probe>("Probe");
  BindJob<BeamRun>("BeamRun").function("results", &BeamRun::results);
}

}  // namespace
}  // namespace nextword::wasm
