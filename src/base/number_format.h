#pragma once

#include <string>

namespace nextword {

// For messages. The definition is weak, so that a host which can format numbers need not carry a second way
// to.
std::string FormatNumber(double number);

}  // namespace nextword
