// Reads the input as a GGUF file, whole and in small chunks. The results must agree.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "support/gguf_contents.h"
#include "tokenizer/load_tokenizer.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using nextword::GgufContents;
  const std::span<const uint8_t> file(data, size);
  const GgufContents whole(file, size);
  const GgufContents chunked(file, 1 + size % 13);
  const GgufContents sized(file, size, {.file_size = size});
  if (whole.status != chunked.status || whole.status.ok() != sized.status.ok()) std::abort();
  if (!whole.status.ok()) return 0;
  if (!whole.Matches(file) || !chunked.Matches(file)) std::abort();

  const auto tokenizer = nextword::LoadTokenizer(whole.header.metadata);
  if (tokenizer.ok())
    (*tokenizer)->Decode((*tokenizer)->Encode("It's 42 <s> \xE2\x96\x81\xFF", /*special=*/true));
  return 0;
}
