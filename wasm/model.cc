#include "model.h"

namespace nextword::wasm {

ModelFacts Model::facts() const {
  return {loaded_.info, loaded_.model->vocab_size(), loaded_.model->context_length(),
          loaded_.tokenizer->end_tokens()};
}

absl::Status Model::UseDraft(Model& draft) {
  const int size = loaded_.model->vocab_size();
  if (const int draft_size = draft.loaded_.model->vocab_size(); draft_size != size) {
    return InvalidArgument("draft must share the model's vocabulary, but it has ", draft_size,
                           " tokens where the model has ", size, ".");
  }
  for (TokenId token = 0; token < size; ++token) {
    if (draft.tokenizer().Bytes(token) != tokenizer().Bytes(token)) {
      return InvalidArgument("draft must share the model's vocabulary, but it spells token ", token,
                             " otherwise.");
    }
  }
  draft_ = &draft.engine_;
  return absl::OkStatus();
}

}  // namespace nextword::wasm
