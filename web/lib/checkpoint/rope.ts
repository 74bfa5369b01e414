// Rotary position settings. transformers 5 keeps them in rope_parameters, and 4 in separate fields.

import type { Architecture } from "./architectures.ts";
import { count, type MetadataEntry, real } from "./gguf-writer.ts";
import type { Settings } from "./settings.ts";

const SHARE = "partial_rotary_factor";

export interface Rope {
  readonly metadata: readonly MetadataEntry[];
  /** What each frequency is divided by, where that differs among them. */
  readonly divisors?: Float32Array;
}

export function readRope(config: Settings, architecture: Architecture, headSize: number): Rope {
  if (architecture.ropeTypes.length === 0) return { metadata: [] };

  const parameters = config.section("rope_parameters");
  const full = architecture.windows ? parameters.section("full_attention") : parameters;
  const scaling = config.has("rope_scaling") ? config.section("rope_scaling") : full;
  const olderBase = config.positive(architecture.fields.ropeBase, architecture.defaults.ropeBase ?? 1e4);
  const base = scaling.positive("rope_theta", full.positive("rope_theta", olderBase));
  const size = turnedSize(config, scaling, architecture, headSize);
  const metadata = [count("rope.dimension_count", size), real("rope.freq_base", base)];
  if (architecture.windows) metadata.push(windowBase(config, parameters));

  const type = ropeType(scaling, architecture.ropeTypes);
  if (type === "llama3") return { metadata, divisors: llama3Divisors(scaling, base, headSize) };
  if (type === "linear") {
    metadata.push(
      { key: "rope.scaling.type", type: "string", value: "linear" },
      real("rope.scaling.factor", scaling.positive("factor")),
    );
  }
  return { metadata };
}

/** How many dimensions of each head RoPE turns. */
function turnedSize(
  config: Settings,
  scaling: Settings,
  { fields, defaults }: Architecture,
  headSize: number,
): number {
  if (defaults.ropeShare === undefined) {
    for (const each of [config, scaling]) each.oneOf(SHARE, [1]);
    return headSize;
  }
  const [settings, name] = scaling.has(SHARE) ? [scaling, SHARE] : [config, fields.ropeShare];
  const size = Math.floor(headSize * settings.positive(name, defaults.ropeShare));
  if (size > 0 && size <= headSize && size % 2 === 0) return size;
  throw settings.invalid(name, `a share that takes an even number of a head's ${headSize} dimensions`);
}

function ropeType(scaling: Settings, supported: readonly string[]): string | undefined {
  return scaling.oneOf("rope_type", supported) ?? scaling.oneOf("type", supported);
}

function windowBase(config: Settings, parameters: Settings): MetadataEntry {
  // Settings that name no kind of layer would otherwise be passed over.
  for (const name of ["rope_type", "rope_theta"]) parameters.oneOf(name, []);
  const sliding = parameters.section("sliding_attention");
  sliding.oneOf(SHARE, [1]);
  ropeType(sliding, ["default"]);
  const value = sliding.positive("rope_theta", config.positive("rope_local_base_freq", 1e4));
  return real("rope.freq_base_swa", value);
}

/** Llama 3 slows the pairs that turn rarely within its first context length, and blends in between. */
function llama3Divisors(scaling: Settings, base: number, headSize: number): Float32Array {
  const factor = scaling.positive("factor");
  const low = scaling.positive("low_freq_factor");
  const high = scaling.positive("high_freq_factor");
  const context = scaling.count("original_max_position_embeddings");
  if (high <= low) throw scaling.invalid("high_freq_factor", "above low_freq_factor");

  return Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const turns = context / (2 * Math.PI * fractionalPower(base, (2 * pair) / headSize));
    const unscaled = Math.min(Math.max((turns - low) / (high - low), 0), 1);
    return 1 / ((1 - unscaled) / factor + unscaled);
  });
}

/**
 * base ** exponent for an exponent in [0, 1), as a product of square roots, one for each of its bits.
 * Unlike Math.pow, these operations give the same result in every engine.
 */
function fractionalPower(base: number, exponent: number): number {
  let power = 1;
  let root = base;
  for (let bits = exponent; bits > 0; bits = (2 * bits) % 1) {
    root = Math.sqrt(root);
    if (bits >= 0.5) power *= root;
  }
  return power;
}
