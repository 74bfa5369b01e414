// Small models with random weights, which tests can alter before they become GGUF files.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/thread_pool.h"
#include "kernels/weight_type.h"
#include "model/layer_observer.h"
#include "model/loader.h"

namespace nextword {

using Bytes = std::vector<uint8_t>;

struct SyntheticModel {
  static constexpr int kVocabSize = 261;  // The last few are spare rows.
  static constexpr int kContext = 320;

  using Value = std::variant<int, float, bool, std::string, std::vector<bool>, std::vector<int32_t>,
                             std::vector<std::string>>;

  struct Tensor {
    int columns;
    int rows;
    std::vector<float> values;
    WeightType type = WeightType::kF32;
  };

  // Its matrices are stored as `type`.
  explicit SyntheticModel(const std::string& architecture = "llama", WeightType type = WeightType::kF32);

  Bytes File() const;
  std::vector<Bytes> SplitFiles(int count) const;

  std::map<std::string, Value> metadata;
  std::map<std::string, Tensor> tensors;
};

absl::StatusOr<LoadedModel> LoadParts(const std::vector<Bytes>& parts, ThreadPool& pool,
                                      LoadOptions options = {});

using Logits = std::vector<float>;

// Feeds tokens in batches of `batch_size`, and returns the logits after each.
std::vector<Logits> ReadTokens(LanguageModel& model, Sequence& sequence, std::span<const TokenId> tokens,
                               int batch_size = kMaxBatchTokens);

std::vector<TokenId> RandomTokens(int count, uint64_t seed);

// All that an observer sees at one position.
class Internals final : public LayerObserver {
 public:
  Internals(LanguageModel& model, const Sequence& sequence, int position);

  void OnAttention(int layer, int head, std::span<const float> weights) override;
  void OnLens(int layer, std::span<const float> logits) override;

  std::vector<std::vector<std::vector<float>>> attention;  // [layer][head][position]
  std::vector<Logits> lenses;
};

}  // namespace nextword
