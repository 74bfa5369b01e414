// Whether a model can be calibrated, judged from its header. The converter's module links this too, so that
// the command can ask before it fetches any weights.
#pragma once

#include "base/status.h"
#include "gguf/header.h"
#include "model/config.h"

namespace nextword {

absl::Status CheckHasBackwardPass(const ModelConfig& config);

// Also checks that calibrating on so much text would fit in WebAssembly's memory, and in the machine's.
absl::Status CheckFeasible(const GgufHeader& header, int passages, int passage_tokens, double machine_bytes);

}  // namespace nextword
