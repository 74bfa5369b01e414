#include "model/fingerprint.h"

#include <bit>
#include <cstddef>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "base/simd.h"
#include "model/transformer.h"

namespace nextword {
namespace {

constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

uint64_t Mix(uint64_t hash, uint64_t word) {
  const uint64_t product = (hash ^ word) * kGoldenRatio;
  return product ^ (product >> 29);
}

uint64_t MixText(uint64_t hash, std::string_view text) {
  for (const char letter : text) hash = Mix(hash, static_cast<uint8_t>(letter));
  return hash;
}

uint64_t MixBytes(uint64_t hash, std::span<const uint8_t> bytes) {
  // Two chains, so that one's multiplication runs while the other waits.
  uint64_t other = ~hash;
  size_t i = 0;
  for (; i + 16 <= bytes.size(); i += 16) {
    hash = Mix(hash, LoadAs<uint64_t>(&bytes[i]));
    other = Mix(other, LoadAs<uint64_t>(&bytes[i + 8]));
  }
  for (; i < bytes.size(); ++i) hash = Mix(hash, bytes[i]);
  return Mix(Mix(hash, 0), other);
}

}  // namespace

void Fingerprint::AddRows(const TensorInfo& tensor, int64_t first_row, std::span<const uint8_t> rows) {
  const uint64_t seed = Mix(MixText(0, tensor.name), static_cast<uint64_t>(tensor.type));
  const size_t row_bytes = tensor.row_bytes();
  for (int64_t row = first_row; !rows.empty(); ++row, rows = rows.subspan(row_bytes)) {
    sum_of_rows_ += MixBytes(Mix(seed, row), rows.first(row_bytes));
  }
}

std::string Fingerprint::Finish(const ModelConfig& config, Precision precision) const {
  uint64_t hash = MixText(sum_of_rows_, config.architecture.name);
  // The other sizes follow from these and the tensors.
  for (const int number :
       {kArithmeticVersion, static_cast<int>(precision), config.heads, config.kv_heads, config.window}) {
    hash = Mix(hash, number);
  }
  for (const float number : {config.norm_epsilon, config.attention_scale, config.rope_base,
                             config.rope_stretch, config.window_rope_base}) {
    hash = Mix(hash, std::bit_cast<uint32_t>(number));
  }
  for (int layer = 0; layer < config.layers; ++layer) hash = Mix(hash, config.windowed[layer] ? 1 : 0);
  // A setting counts only for architectures that have it, so a new one changes no other's fingerprints.
  if (config.architecture.partial_rope) hash = Mix(hash, config.rope_size);
  if (config.architecture.parallel_residual) hash = Mix(hash, config.parallel_residual ? 1 : 0);
  if (config.architecture.multipliers) {
    for (const float number : {config.embedding_scale, config.residual_scale, config.logit_divisor})
      hash = Mix(hash, std::bit_cast<uint32_t>(number));
  }
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

std::string TableFingerprint(std::span<const TableRow> rows) {
  uint64_t hash = kArithmeticVersion;
  for (const TableRow& row : rows) {
    hash = Mix(MixText(hash, row.context), row.entries.size());
    for (const auto& [token, weight] : row.entries)
      hash = Mix(MixText(hash, token), std::bit_cast<uint64_t>(weight));
  }
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad16));
}

}  // namespace nextword
