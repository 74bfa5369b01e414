#pragma once

#include <string_view>

#include "base/status.h"

namespace nextword {

// Fails unless `start`, the first 24 bytes of a file or all of a shorter one, could begin a GGUF file.
// The error says what the file is instead, and what to do about it.
absl::Status CheckIsGguf(std::string_view start);

}  // namespace nextword
