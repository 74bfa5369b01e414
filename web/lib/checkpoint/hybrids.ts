// The settings of families in which only some layers have attention.

import { count, type MetadataEntry } from "./gguf-writer.ts";
import type { Settings } from "./settings.ts";

/** The sizes that only a hybrid has. */
export const HYBRID_EXTENTS = {
  taps: 0,
  gatedSignal: 0,
  gatedQueries: 0,
  deltaHead: 0,
  keyHeads: 0,
  valueHeads: 0,
  values: 0,
  deltaQkv: 0,
};

export type Extent =
  | "width"
  | "hidden"
  | "vocab"
  | "context"
  | "head"
  | "queries"
  | "keys"
  | "qkv"
  | keyof typeof HYBRID_EXTENTS;

export interface Hybrid {
  /** For each layer, whether it has attention. */
  readonly attends: readonly boolean[];
  /** These two replace what the common fields give. */
  readonly extents: Partial<Record<Extent, number>>;
  readonly metadata: readonly MetadataEntry[];
}

export type ReadHybrid = (settings: Settings, layers: number, common: Record<Extent, number>) => Hybrid;

export const readLfm2: ReadHybrid = (settings, layers, { width, keys, head }) => {
  const listed = settings.list("full_attn_idxs");
  const isListed = (layer: number): boolean => !settings.has("full_attn_idxs") || listed.includes(layer);
  const attends = readLayerTypes(settings, layers, "conv", isListed);
  const taps = settings.count("conv_L_cache", 3);
  return {
    attends,
    extents: { hidden: lfm2Hidden(settings), taps, gatedSignal: 3 * width },
    metadata: [
      { key: "attention.head_count_kv", type: "int32", value: attends.map((yes) => (yes ? keys / head : 0)) },
      count("shortconv.l_cache", taps),
    ],
  };
};

/** The config gives a size from which the real one is worked out. */
function lfm2Hidden(settings: Settings): number {
  const given = settings.count(settings.has("block_ff_dim") ? "block_ff_dim" : "intermediate_size");
  if (!settings.flag("block_auto_adjust_ff_dim", true)) return given;
  const twoThirds = Math.floor((2 * given) / 3);
  const step = settings.count("block_multiple_of", 256);
  return step * Math.ceil(Math.floor(settings.positive("block_ffn_dim_multiplier", 1) * twoThirds) / step);
}

export const readQwen35: ReadHybrid = (settings, layers, { queries }) => {
  const interval = settings.count("full_attention_interval", 4);
  const attends = readLayerTypes(settings, layers, "linear_attention", (i) => (i + 1) % interval === 0);
  const period = attends.indexOf(true) + 1 || layers + 1;
  if (attends.some((yes, layer) => yes !== ((layer + 1) % period === 0))) {
    throw settings.unsupported("layer_types", "Full attention must come at regular intervals.");
  }
  const deltaHead = settings.count("linear_key_head_dim", 128);
  if (settings.count("linear_value_head_dim", 128) !== deltaHead) {
    throw settings.unsupported("linear_value_head_dim", "It must equal linear_key_head_dim.");
  }
  const keyHeads = settings.count("linear_num_key_heads", 16);
  const valueHeads = settings.count("linear_num_value_heads", 32);
  if (valueHeads % keyHeads !== 0) {
    throw settings.invalid("linear_num_value_heads", "a multiple of linear_num_key_heads");
  }
  const taps = settings.count("linear_conv_kernel_dim", 4);
  const values = valueHeads * deltaHead;
  const deltaQkv = 2 * keyHeads * deltaHead + values;
  return {
    attends,
    extents: { gatedQueries: 2 * queries, taps, deltaHead, keyHeads, valueHeads, values, deltaQkv },
    metadata: [
      count("full_attention_interval", period),
      count("ssm.conv_kernel", taps),
      count("ssm.state_size", deltaHead),
      count("ssm.group_count", keyHeads),
      count("ssm.time_step_rank", valueHeads),
      count("ssm.inner_size", values),
      { key: "rope.dimension_sections", type: "int32", value: ropeSections(settings) },
    ],
  };
};

/** They matter only for images, but llama.cpp asks for all four. */
function ropeSections(settings: Settings): number[] {
  const rope = settings.section(settings.has("rope_scaling") ? "rope_scaling" : "rope_parameters");
  const sections = rope.has("mrope_section") ? rope.list("mrope_section") : [11, 11, 10];
  if (sections.length !== 3 || !sections.every(Number.isInteger)) {
    throw rope.invalid("mrope_section", "three whole numbers");
  }
  return [...(sections as number[]), 0];
}

function readLayerTypes(
  settings: Settings,
  layers: number,
  otherType: string,
  fallback: (layer: number) => boolean,
): boolean[] {
  if (!settings.has("layer_types")) return Array.from({ length: layers }, (_, layer) => fallback(layer));
  const types = settings.list("layer_types");
  if (types.length !== layers) throw settings.invalid("layer_types", `a list of ${layers} layers`);
  if (types.some((type) => type !== "full_attention" && type !== otherType)) {
    throw settings.unsupported("layer_types", `Its layers may be full_attention or ${otherType}.`);
  }
  return types.map((type) => type !== otherType);
}
