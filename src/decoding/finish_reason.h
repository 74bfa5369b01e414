#pragma once

#include <cstdint>

namespace nextword {

enum class FinishReason : uint8_t { kEos, kStop, kLength, kContextFull, kUnrecorded };

}  // namespace nextword
