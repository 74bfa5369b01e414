#include "model/config.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/attention.h"
#include "kernels/delta_rule.h"

namespace nextword {
namespace {

constexpr float kDefaultRopeBase = 10000;
constexpr int kMaxTaps = 32;

absl::StatusOr<Architecture> FindArchitecture(const Metadata& metadata) {
  ASSIGN_OR_RETURN(const std::string_view name, metadata.String("general.architecture"));
  std::string supported;
  for (const Architecture& architecture : kArchitectures) {
    if (architecture.name == name) return architecture;
    absl::StrAppend(&supported, supported.empty() ? "" : ", ", architecture.name);
  }
  return Unsupported("The architecture \"", name.substr(0, 64), "\" is not supported. These are: ", supported,
                     ".");
}

// Reads the keys under an architecture's name. It keeps the first error and goes on with harmless values,
// so that the code below can read like a list.
class Settings {
 public:
  Settings(const Metadata& metadata, std::string_view architecture)
      : metadata_(metadata), architecture_(architecture) {}

  const absl::Status& status() const { return status_; }
  void Fail(absl::Status error) { status_.Update(std::move(error)); }

  int Int(std::string_view name, int min, int max, std::optional<int64_t> fallback = {}) {
    return Within(name, Take(metadata_.Int(Key(name), fallback), int64_t{min}), min, max);
  }

  // One number, or a list that repeats it for each layer. In a hybrid, layers without attention have 0.
  int IntOfAllLayers(std::string_view name, int min, int max, int fallback, bool is_hybrid) {
    if (!IsArray(name)) return Int(name, min, max, fallback);
    std::vector<int32_t> values = Ints(name);
    if (is_hybrid) std::erase(values, 0);
    if (std::ranges::adjacent_find(values, std::not_equal_to()) != values.end())
      Fail(Unsupported(Key(name), " differs between layers, which is not supported."));
    return Within(name, values.empty() ? 0 : values[0], min, max);
  }

  float Float(std::string_view name, std::optional<float> fallback = {}) {
    const float value = Take(metadata_.Float(Key(name), fallback), 0.0F);
    if (value < 0) Fail(BadModel(Key(name), " is negative."));
    return value;
  }

  // Writers put 0 for "not set".
  float Positive(std::string_view name, float fallback) {
    const float value = Float(name, fallback);
    return value > 0 ? value : fallback;
  }

  bool Bool(std::string_view name, bool fallback) {
    return Take(metadata_.Bool(Key(name), fallback), fallback);
  }

  std::string_view String(std::string_view name, std::string_view fallback) {
    return Take(metadata_.String(Key(name), fallback), fallback);
  }

  bool IsArray(std::string_view name) { return metadata_.IsArray(Key(name)); }
  std::vector<int32_t> Ints(std::string_view name) { return Take(metadata_.Ints(Key(name)), {}); }

  // A list with a number for each layer. Its entries for spare layers are left out.
  std::vector<int32_t> IntForEachLayer(std::string_view name, const ModelConfig& config) {
    std::vector<int32_t> values = Ints(name);
    if (const int layers = config.layers + config.spare_layers; std::ssize(values) != layers)
      Fail(BadModel(Key(name), " has ", values.size(), " entries for ", layers, " layers."));
    values.resize(config.layers);
    return values;
  }

  // Whether the setting is the number `value`.
  bool Is(std::string_view name, float value) { return metadata_.Float(Key(name)).value_or(NAN) == value; }

  // The names of the settings that nothing has asked for.
  std::vector<std::string_view> Unread() const {
    const std::string prefix = absl::StrCat(architecture_, ".");
    std::vector<std::string_view> names;
    for (size_t i = 0; i < metadata_.keys().size(); ++i) {
      const std::string_view key = metadata_.keys()[i];
      if (key.starts_with(prefix) && std::ranges::count(asked_, key.substr(prefix.size())) == 0)
        names.push_back(key.substr(prefix.size()));
    }
    return names;
  }

 private:
  std::string Key(std::string_view name) {
    asked_.push_back(name);
    return absl::StrCat(architecture_, ".", name);
  }

  int Within(std::string_view name, int64_t value, int min, int max) {
    if (value >= min && value <= max) return static_cast<int>(value);
    Fail(BadModel(Key(name), " is ", value, ", but must be from ", min, " to ", max, "."));
    return min;
  }

  template <typename T>
  T Take(absl::StatusOr<T> result, T harmless) {
    Fail(result.status());
    return std::move(result).value_or(std::move(harmless));
  }

  const Metadata& metadata_;
  std::string_view architecture_;
  std::vector<std::string_view> asked_;
  absl::Status status_;
};

void RefuseVariants(Settings& settings) {
  if (settings.Float("expert_count", 0) > 0)
    settings.Fail(Unsupported("Mixtures of experts are not supported."));
  if (settings.Float("attn_logit_softcapping", 0) > 0 || settings.Float("final_logit_softcapping", 0) > 0) {
    settings.Fail(Unsupported("Soft-capping of logits is not supported."));
  }
  if (!settings.Bool("attention.causal", true)) {
    settings.Fail(
        Unsupported("This model attends in both directions, so it embeds text and cannot continue it."));
  }
}

void ReadSizes(Settings& settings, ModelConfig& config) {
  const int blocks = settings.Int("block_count", 1, kMaxLayers);
  config.spare_layers = settings.Int("nextn_predict_layers", 0, blocks - 1, 0);
  config.layers = blocks - config.spare_layers;
  config.width = settings.Int("embedding_length", 1, kMaxWidth);
  config.hidden_width = settings.Int("feed_forward_length", 1, kMaxWidth);
  config.trained_context = settings.Int("context_length", 1, kMaxContext);
  config.norm_epsilon = settings.Float(config.architecture.layer_norm ? "attention.layer_norm_epsilon"
                                                                      : "attention.layer_norm_rms_epsilon");
  if (config.width % 4 != 0 || config.hidden_width % 4 != 0) {
    settings.Fail(Unsupported("The model's widths are ", config.width, " and ", config.hidden_width,
                              ". Only multiples of 4 are supported."));
  }
}

void ReadHeads(Settings& settings, ModelConfig& config) {
  config.heads = settings.Int("attention.head_count", 1, kMaxHeads);
  config.kv_heads = settings.IntOfAllLayers("attention.head_count_kv", 1, kMaxHeads, config.heads,
                                            config.architecture.other_mixer != kAttention);
  if (config.heads % config.kv_heads != 0) {
    settings.Fail(BadModel(config.heads, " query heads cannot share ", config.kv_heads, " KV heads evenly."));
  }
  config.head_size = settings.Int("attention.key_length", 1, kMaxWidth, config.width / config.heads);
  if (config.head_size % kHeadSizeMultiple != 0 || config.head_size > kMaxHeadSize) {
    settings.Fail(Unsupported("The head size is ", config.head_size, ". Only multiples of ",
                              kHeadSizeMultiple, " up to ", kMaxHeadSize, " are supported."));
  }
  if (settings.Int("attention.value_length", 1, kMaxWidth, config.head_size) != config.head_size) {
    settings.Fail(Unsupported("Keys and values of different lengths are not supported."));
  }
  const auto length = static_cast<float>(config.head_size);
  config.attention_scale = settings.Positive("attention.scale", 1 / std::sqrt(length));
}

void ReadRope(Settings& settings, ModelConfig& config) {
  // The second name is Ollama's.
  config.rope_base =
      settings.Positive("rope.freq_base", settings.Positive("rope.global.freq_base", kDefaultRopeBase));
  config.rope_size = settings.Int("rope.dimension_count", 0, kMaxWidth, config.head_size);
  if (config.rope_size != config.head_size && !config.architecture.partial_rope) {
    settings.Fail(Unsupported("RoPE on only a part of each head is not supported for this architecture."));
  } else if (config.rope_size % 2 != 0 || config.rope_size > config.head_size) {
    settings.Fail(BadModel("RoPE cannot turn ", config.rope_size, " of a head's ", config.head_size,
                           " dimensions in pairs."));
  }
  const std::string_view scaling = settings.String("rope.scaling.type", "linear");
  if (scaling == "linear") {
    config.rope_stretch = settings.Positive("rope.scaling.factor", settings.Positive("rope.scale_linear", 1));
  } else if (scaling != "none") {
    settings.Fail(Unsupported("The RoPE scaling \"", scaling.substr(0, 64),
                              "\" is not supported. These are: none, linear, and Llama 3's rope_freqs."));
  }
  if (settings.Positive("rope.scaling.attn_factor", 1) != 1)
    settings.Fail(Unsupported("RoPE with an attn_factor is not supported."));
}

void ReadConvolutions(Settings& settings, ModelConfig& config) {
  config.tap_count = settings.Int("shortconv.l_cache", 1, kMaxTaps);
  constexpr std::string_view kHeads = "attention.head_count_kv";
  if (!settings.IsArray(kHeads)) return;
  const std::vector<int32_t> heads = settings.IntForEachLayer(kHeads, config);
  for (int i = 0; i < config.layers; ++i) config.mixers[i] = heads[i] == 0 ? kConvolution : kAttention;
}

// llama.cpp keeps the delta rule's sizes under the names of Mamba's.
void ReadDeltaRule(Settings& settings, ModelConfig& config) {
  config.tap_count = settings.Int("ssm.conv_kernel", 1, kMaxTaps);
  config.delta_head_size = settings.Int("ssm.state_size", 1, kMaxHeadSize);
  config.delta_key_heads = settings.Int("ssm.group_count", 1, kMaxHeads);
  config.delta_value_heads = settings.Int("ssm.time_step_rank", 1, kMaxHeads);
  if (config.delta_head_size % kDeltaStripColumns != 0 ||
      config.delta_value_heads % config.delta_key_heads != 0 ||
      settings.Int("ssm.inner_size", 1, kMaxWidth) != config.delta_value_heads * config.delta_head_size) {
    settings.Fail(Unsupported("The delta rule needs keys and values of one size, a multiple of ",
                              kDeltaStripColumns, ", and as many value heads for each key head."));
  }
  // Sections give an image's rows and columns their own positions. In text, they all have the same.
  settings.IsArray("rope.dimension_sections");

  const int period = settings.Int("full_attention_interval", 1, kMaxContext, 4);
  constexpr std::string_view kListed = "attention.recurrent_layers";
  const auto listed =
      settings.IsArray(kListed) ? settings.IntForEachLayer(kListed, config) : std::vector<int32_t>();
  for (int i = 0; i < config.layers; ++i)
    config.mixers[i] = (listed.empty() ? (i + 1) % period : listed[i]) != 0 ? kDeltaRule : kAttention;
  if (std::count(config.mixers.begin(), config.mixers.begin() + config.layers, kAttention) == 0)
    settings.Fail(Unsupported("A model in which no layer has attention is not supported."));
}

void ReadMultipliers(Settings& settings, ModelConfig& config) {
  config.embedding_scale = settings.Positive("embedding_scale", 1);
  config.residual_scale = settings.Positive("residual_scale", 1);
  config.logit_divisor = settings.Positive("logit_scale", 1);
  // In Granite's files, this key turns RoPE off.
  if (!settings.Bool("rope.scaling.finetuned", true))
    settings.Fail(Unsupported("Attention without positions is not supported."));
}

void ReadWindows(Settings& settings, ModelConfig& config) {
  const int window = settings.Int("attention.sliding_window", 0, std::numeric_limits<int>::max(), 0);
  const float base =
      settings.Positive("rope.freq_base_swa", settings.Positive("rope.local.freq_base", kDefaultRopeBase));
  if (window == 0) return;
  if (config.architecture.window_period == 0) {
    // A window as long as the context hides nothing.
    if (window < config.trained_context)
      settings.Fail(Unsupported("A sliding window is not supported for this architecture."));
    return;
  }
  config.window = settings.Int("attention.sliding_window", 0, kMaxContext);
  config.window_rope_base = base;

  constexpr std::string_view kPattern = "attention.sliding_window_pattern";
  if (!settings.IsArray(kPattern)) {
    const int period = settings.Int(kPattern, 0, kMaxContext, config.architecture.window_period);
    for (int i = 0; i < config.layers; ++i) config.windowed[i] = period == 0 || (i + 1) % period != 0;
  } else {
    const std::vector<int32_t> flags = settings.IntForEachLayer(kPattern, config);
    for (int i = 0; i < config.layers; ++i) config.windowed[i] = flags[i] != 0;
  }
}

// Each writer of GGUF files adds keys of its own. To pass over one about attention, positions or a scale
// would give wrong results in silence.
void RefuseUnread(Settings& settings, const Architecture& architecture) {
  // These count only beside another norm, a window or a kind of scaling, and that has been checked.
  constexpr std::array<std::string_view, 4> kDependent = {
      "attention.layer_norm", "attention.sliding_window_pattern", "rope.scaling.", "rope.scale_linear"};
  for (const std::string_view name : settings.Unread()) {
    const bool is_scale = name.ends_with("_scale");
    const bool matters =
        is_scale || name.starts_with("attention.") || (architecture.rope && name.starts_with("rope."));
    const bool is_off = settings.Is(name, 0) || (is_scale && settings.Is(name, 1));
    if (!matters || is_off ||
        std::ranges::any_of(kDependent, [&](std::string_view start) { return name.starts_with(start); }))
      continue;
    settings.Fail(
        Unsupported("The setting ", architecture.name, ".", name.substr(0, 64), " is not supported."));
  }
}

}  // namespace

std::optional<Rope> ModelConfig::RopeOf(bool has_window, std::span<const float> pair_stretches) const {
  if (!architecture.rope || (has_window && window == 0)) return std::nullopt;
  if (has_window) return Rope(*architecture.rope, rope_size, window_rope_base, 1, {});
  return Rope(*architecture.rope, rope_size, rope_base, rope_stretch, pair_stretches);
}

absl::StatusOr<ModelConfig> ReadConfig(const Metadata& metadata) {
  ModelConfig config;
  ASSIGN_OR_RETURN(config.architecture, FindArchitecture(metadata));
  Settings settings(metadata, config.architecture.name);
  RefuseVariants(settings);
  ReadSizes(settings, config);
  ReadHeads(settings, config);
  if (config.architecture.rope) ReadRope(settings, config);
  ReadWindows(settings, config);
  if (config.architecture.other_mixer == kConvolution) ReadConvolutions(settings, config);
  if (config.architecture.other_mixer == kDeltaRule) ReadDeltaRule(settings, config);
  if (config.architecture.multipliers) ReadMultipliers(settings, config);
  if (config.architecture.scaled_embedding)
    config.embedding_scale = std::sqrt(static_cast<float>(config.width));
  if (config.architecture.parallel_residual)
    config.parallel_residual = settings.Bool("use_parallel_residual", true);
  RefuseUnread(settings, config.architecture);
  RETURN_IF_ERROR(settings.status());
  return config;
}

}  // namespace nextword
