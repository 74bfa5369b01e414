#include "model/mixer.h"

#include <array>

namespace nextword {

std::unique_ptr<Mixer> CreateMixer(MixerKind kind, const ModelConfig& config, Precision precision) {
  // In the order of MixerKind.
  constexpr std::array kCreators = {CreateAttentionMixer, CreateConvolutionMixer, CreateDeltaMixer};
  static_assert(kCreators.size() == kMixerKinds);
  return kCreators[kind](config, precision);
}

void AddMixerTensors(MixerKind kind, const ModelConfig& config, TensorTable& table, LayerWeights& layer) {
  constexpr std::array kAdders = {AddAttentionTensors, AddConvolutionTensors, AddDeltaTensors};
  static_assert(kAdders.size() == kMixerKinds);
  kAdders[kind](config, table, layer);
}

}  // namespace nextword
