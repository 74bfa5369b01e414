#pragma once

#include <cstdint>
#include <span>

#include "gguf/header_parser.h"

namespace nextword::wasm {

inline absl::StatusOr<GgufHeader> ParseHeader(std::span<const uint8_t> bytes) {
  HeaderParser parser({});
  RETURN_IF_ERROR(parser.Consume(bytes));
  if (!parser.done()) return parser.Unfinished();
  return parser.header();
}

}  // namespace nextword::wasm
