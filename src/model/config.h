// A model's shape and settings, read from its metadata and checked.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <span>

#include "base/status.h"
#include "gguf/metadata.h"
#include "model/architecture.h"

namespace nextword {

// Limits well above any model that fits 32-bit memory. They keep products of sizes within an int.
inline constexpr int kMaxLayers = 256;
inline constexpr int kMaxHeads = 256;
inline constexpr int kMaxWidth = 1 << 16;
inline constexpr int kMaxVocabulary = 1 << 21;
inline constexpr int kMaxContext = 1 << 24;

struct ModelConfig {
  Architecture architecture;
  int layers = 0;
  int spare_layers = 0;  // These follow in the file, guess further tokens, and are passed over.
  std::array<MixerKind, kMaxLayers> mixers{};  // of each layer
  int width = 0;
  int hidden_width = 0;  // of the feed-forward network
  int heads = 0;
  int kv_heads = 0;
  int head_size = 0;
  int trained_context = 0;
  float norm_epsilon = 0;
  float attention_scale = 0;
  int rope_size = 0;  // RoPE turns this many dimensions at the start of each head.
  float rope_base = 0;
  float rope_stretch = 1;
  bool parallel_residual = false;  // The feed-forward network does not see what its layer's attention adds.

  float embedding_scale = 1;
  float residual_scale = 1;  // of what attention and the feed-forward network add to the stream
  float logit_divisor = 1;

  // Layers with a sliding window see this many positions, and have a RoPE base of their own, unstretched.
  std::bitset<kMaxLayers> windowed;
  int window = 0;
  float window_rope_base = 0;

  int tap_count = 0;  // of a mixer's short convolution
  int delta_head_size = 0;
  int delta_key_heads = 0;
  int delta_value_heads = 0;

  int query_width() const { return heads * head_size; }
  int kv_width() const { return kv_heads * head_size; }
  int qkv_width() const { return query_width() + (2 * kv_width()); }

  // The RoPE of the layers with a window, or of those without, if they have one.
  std::optional<Rope> RopeOf(bool has_window, std::span<const float> pair_stretches) const;
};

absl::StatusOr<ModelConfig> ReadConfig(const Metadata& metadata);

}  // namespace nextword
