#include "decoding/internals.h"

#include <span>
#include <utility>

#include "model/layer_observer.h"

namespace nextword {
namespace {

class Collector final : public LayerObserver {
 public:
  Collector(Sampler& sampler, int top_count) : sampler_(sampler), top_count_(top_count) {}

  void OnAttention(int layer, int /*head*/, std::span<const float> weights) override {
    At(layer).attention.emplace_back(weights.begin(), weights.end());
  }

  void OnLens(int layer, std::span<const float> logits) override {
    absl::StatusOr<TokenStats> stats = sampler_.Describe(logits, /*token=*/0, top_count_);
    status_.Update(stats.status());
    if (!stats.ok()) return;
    At(layer).top = std::move(stats->top_logprobs);
    At(layer).entropy = stats->entropy;
  }

  absl::StatusOr<std::vector<LayerInternals>> Finish() {
    RETURN_IF_ERROR(status_);
    return std::move(layers_);
  }

 private:
  LayerInternals& At(int layer) {
    if (layer == std::ssize(layers_)) layers_.emplace_back();
    return layers_[layer];
  }

  Sampler& sampler_;
  int top_count_;
  std::vector<LayerInternals> layers_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::vector<LayerInternals>> InternalsAt(const Decoder& decoder, Session& session,
                                                        int position, int top_count) {
  if (position >= session.size()) {
    return InvalidArgument("position must be from 0 to ", session.size() - 1, ", not ", position, ".");
  }
  Collector collector(decoder.sampler, top_count);
  RETURN_IF_ERROR(session.Observe(position, collector));
  return collector.Finish();
}

}  // namespace nextword
