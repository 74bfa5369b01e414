// A model that plays back what a real one said after some texts. docs/recordings.md has the format.
//
// Where the real model has V tokens, a recording has 2V. The first V are the real ones. Token V + r has no
// spelling: it takes the chance of whichever token has rank r, if the recording does not name that one.
#pragma once

#include <cstdint>
#include <span>

#include "base/status.h"
#include "model/loader.h"

namespace nextword {

// Takes the body of a file, which follows its header. It leaves `info` to the caller.
absl::StatusOr<LoadedModel> ReadRecording(std::span<const uint8_t> body);

}  // namespace nextword
