// A model that plays back what a real one said after some texts.
//
// Where the real model has V tokens, a recording has 2V. The first V are the real ones. Token V + r has no
// spelling: it takes the chance of whichever token has rank r, if the recording does not name that one.
//
// A file starts with the byte 0x8D, "nextword", and the first 16 hexadecimal digits of the SHA-256 of the
// rest, which are also its fingerprint. Then comes a line of JSON, with the `version` (1), the `prompts`, the
// `seeds`, and the model's `name`, `quantization` and `fingerprint`.
//
// In the body that follows, a number is unsigned LEB128, a text is a length and bytes, and a list is a count
// and items. Ids and ranks that rise are stored as gaps, the first from -1. In order, it has:
// 1. The size of the model's vocabulary, and a list of its end tokens.
// 2. A list of spellings: the gap to an id, and a text.
// 3. A list of prompts: a text, and a list of ids.
// 4. The context's length.
// 5. A list of places, sorted by parent and then by token, and numbered from 1; place 0 is the empty text.
//    Each has its parent's number, the token that it adds, and its count of names. Unless that is 0, a
//    `LogitCurve` follows, and then for each name the gap to a rank, and an id.
#pragma once

#include <cstdint>
#include <span>

#include "base/status.h"
#include "model/loader.h"

namespace nextword {

// Takes the body of a file, which follows its header. It leaves `info` to the caller.
absl::StatusOr<LoadedModel> ReadRecording(std::span<const uint8_t> body);

}  // namespace nextword
