// Reads config.json. A setting that would change the model's results is either carried over or refused.
// Which sizes can run is left to the core, which sees these settings before any weights are read.

import { ARCHITECTURES, type Architecture } from "./architectures.ts";
import { count, type MetadataEntry, real } from "./gguf-writer.ts";
import { type Hybrid, readPeriod } from "./hybrids.ts";
import { readRope } from "./rope.ts";
import { Settings } from "./settings.ts";
import type { JsonObject } from "./text-files.ts";

export interface ModelConfig {
  readonly architecture: Architecture;
  readonly settings: Settings;
  readonly vocabSize: number;
  readonly headSize: number;
  readonly tilings: Hybrid["tilings"];
  /** Whether the embedding also serves as the head. */
  readonly tied: boolean;
  readonly ropeDivisors: Float32Array | undefined;
  readonly metadata: readonly MetadataEntry[];
}

const MAX_UINT32 = 2 ** 32 - 1;

export function readConfig(json: JsonObject): ModelConfig {
  const top = new Settings(json);
  const architecture = readArchitecture(top);
  const { fields, defaults, section } = architecture;
  const settings = section ? top.section(section) : top;
  checkSupported(settings, architecture);
  const layers = settings.count(fields.layers);
  const width = settings.count(fields.width);
  const heads = settings.count(fields.heads);
  const kvHeads = settings.count("num_key_value_heads", heads);
  if (!settings.has("head_dim") && !defaults.headSize && width % heads !== 0) {
    throw settings.invalid(fields.heads, `a divisor of ${fields.width}`);
  }
  const headSize = settings.count("head_dim", defaults.headSize ?? width / heads);
  const vocabSize = settings.count("vocab_size");
  const hybrid = architecture.hybrid?.(settings, layers, kvHeads);
  const rope = readRope(settings, architecture, headSize);
  if (!architecture.windows && !architecture.attentionLayers && !hybrid) rejectWindows(settings);

  const epsilonKey = architecture.norm === "rms" ? "layer_norm_rms_epsilon" : "layer_norm_epsilon";
  const entries = [
    count("vocab_size", vocabSize),
    count("context_length", settings.count(fields.context, defaults.context, MAX_UINT32)),
    count("block_count", layers),
    count("embedding_length", width),
    count("feed_forward_length", settings.count(fields.hidden, 4 * width)),
    count("attention.head_count", heads),
    count("attention.head_count_kv", kvHeads),
    count("attention.key_length", headSize),
    count("attention.value_length", headSize),
    real(`attention.${epsilonKey}`, settings.positive(fields.epsilon, defaults.epsilon)),
    ...rope.metadata,
    ...(architecture.windows ? windowMetadata(settings, layers) : []),
    ...carriedMetadata(settings, architecture),
    ...(hybrid?.metadata ?? []),
  ];
  const lastOfEachKey = new Map(entries.map((entry) => [entry.key, entry]));
  const isTied = (where: Settings): boolean =>
    where.flag(fields.tied, where.flag("tie_word_embeddings", defaults.tied));
  return {
    architecture,
    settings,
    vocabSize,
    headSize,
    tilings: hybrid?.tilings ?? [],
    tied: isTied(top) || isTied(settings),
    ropeDivisors: rope.divisors,
    metadata: [...lastOfEachKey.values()].map((entry) => ({
      ...entry,
      key: `${architecture.name}.${entry.key}`,
    })),
  };
}

function readArchitecture(settings: Settings): Architecture {
  const types = [...ARCHITECTURES.keys()];
  const architecture = ARCHITECTURES.get(settings.oneOf("model_type", types) ?? "");
  if (!architecture) throw settings.invalid("model_type", `one of ${types.join(", ")}`);
  if (settings.has("quantization_config")) {
    throw settings.unsupported("quantization_config", "Use the unquantized model, or a GGUF file.");
  }
  return architecture;
}

function checkSupported(settings: Settings, architecture: Architecture): void {
  for (const [name, values] of Object.entries({ ...architecture.supported, is_causal: [true] })) {
    settings.oneOf<unknown>(name, values);
  }
  if (architecture.attentionLayers) rejectMamba(settings, architecture.attentionLayers);
  for (const [name, [value, reason]] of Object.entries(architecture.required ?? {})) {
    if (!settings.is(name, value)) throw settings.unsupported(name, reason);
  }
}

/** Without the list, transformers makes every layer a Mamba layer. */
function rejectMamba(settings: Settings, attentionLayers: readonly unknown[]): void {
  const types = settings.list("layer_types");
  if (types.length > 0 && types.every((type) => attentionLayers.includes(type))) return;
  throw settings.unsupported("layer_types", "It runs no Mamba layers: choose a model with attention in all.");
}

function carriedMetadata(settings: Settings, { carried = [] }: Architecture): MetadataEntry[] {
  return carried.map(({ field, key, fallback }) =>
    typeof fallback === "number"
      ? real(key, settings.positive(field, fallback))
      : { key, type: "bool", value: settings.flag(field, fallback) },
  );
}

/** Qwen's configs name a window, which counts only if it is turned on. */
function rejectWindows(settings: Settings): void {
  const hint = "Only Gemma 3 may have layers with a sliding window.";
  if (settings.list("layer_types").some((type) => type !== "full_attention")) {
    throw settings.unsupported("layer_types", hint);
  }
  if (settings.flag("use_sliding_window") && !settings.has("layer_types")) {
    throw settings.unsupported("use_sliding_window", hint);
  }
}

function windowMetadata(settings: Settings, layers: number): MetadataEntry[] {
  const period = readPeriod(settings, layers, "sliding_attention");
  return [
    count("attention.sliding_window", settings.count("sliding_window", 4096)),
    count("attention.sliding_window_pattern", period ?? settings.count("sliding_window_pattern", 6)),
    real("attention.scale", 1 / Math.sqrt(settings.positive("query_pre_attn_scalar", 256))),
  ];
}
