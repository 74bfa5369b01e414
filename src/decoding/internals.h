// What each layer of a model did at one position of a text.
#pragma once

#include <vector>

#include "base/status.h"
#include "decoding/decoder.h"
#include "decoding/session.h"
#include "sampling/trace.h"

namespace nextword {

struct LayerInternals {
  std::vector<std::vector<float>> attention;  // for each query head, its weights up to the position
  std::vector<TokenLogprob> top;              // of the logit lens
  double entropy = 0;                         // of the lens, in bits
};

// Empty if the model has yet to read that far: run a pass of the engine and ask again.
absl::StatusOr<std::vector<LayerInternals>> InternalsAt(const Decoder& decoder, Session& session,
                                                        int position, int top_count);

}  // namespace nextword
