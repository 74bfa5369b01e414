// Reads the input as the body of a recording, and plays whatever is accepted.
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "model/recording_exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!nextword::RefusedOrSound({data, size})) std::abort();
  return 0;
}
