// What only the converter needs, so that nobody fetches it to generate text.
#include <emscripten/bind.h>

#include <cstdint>
#include <vector>

#include "../converted.h"
#include "../js_values.h"
#include "base/thread_pool.h"
#include "kernels/quantize.h"
#include "model/tensor_table.h"
#include "parse_header.h"

namespace nextword::wasm {
namespace {

using Bytes = std::vector<uint8_t>;

absl::StatusOr<Bytes> Quantize(const Bytes& bytes, uint32_t from_id, uint32_t to_id) {
  ASSIGN_OR_RETURN(const WeightType from, WeightTypeFromId(from_id));
  ASSIGN_OR_RETURN(const WeightType to, WeightTypeFromId(to_id));
  ThreadPool pool(1);
  return Requantize(bytes, from, to, pool);
}

// The tensors that the loader would take with these settings, as the Slots of web/lib/checkpoint/encoder.ts.
val ListSlots(const Bytes& bytes, int vocab_size) {
  const absl::StatusOr<GgufHeader> header = ParseHeader(bytes);
  const absl::StatusOr<ModelConfig> config = header.ok() ? ReadConfig(header->metadata) : header.status();
  if (!config.ok()) return ToJs(config.status());
  Weights weights;
  const TensorTable table(*config, vocab_size, weights);
  return Array(table.slots(), [&](const TensorSlot& slot) {
    return Object({{"name", String(slot.name)},
                   {"rows", val(slot.rows == kRowPerToken ? vocab_size : slot.rows)},
                   {"columns", val(slot.columns)},
                   {"isMatrix", val(slot.matrix != nullptr)},
                   {"required", val(slot.required)}});
  });
}

EMSCRIPTEN_BINDINGS(encoder) {
  emscripten::register_type<Bytes>("Uint8Array");
  emscripten::register_type<absl::StatusOr<Bytes>>("Error | Uint8Array");

  emscripten::function("quantize", &Quantize);
  emscripten::function("listSlots", &ListSlots);
}

}  // namespace
}  // namespace nextword::wasm
