#include "base/number_format.h"

#include "js_values.h"

// A message then spells a number as its caller did.
std::string nextword::FormatNumber(double number) { return wasm::Utf8(emscripten::val(number)); }
