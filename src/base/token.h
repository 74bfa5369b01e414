#pragma once

#include <cstdint>

namespace nextword {

using TokenId = int32_t;

}  // namespace nextword
