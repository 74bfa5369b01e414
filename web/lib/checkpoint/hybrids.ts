// The settings of families in which only some layers have full attention.

import { count, type MetadataEntry } from "./gguf-writer.ts";
import type { Settings } from "./settings.ts";

/**
 * Where value heads share key heads, transformers keeps those of each key head together, and GGUF has the first of
 * each, then the second of each, and so on. The heads lie at the end of an axis.
 */
export interface Tiling {
  readonly axis: number;
  /** How much of the axis one head takes. */
  readonly headLength: number;
  readonly keyHeads: number;
  readonly valueHeads: number;
}

export interface Hybrid {
  /** These replace what the common fields give. */
  readonly metadata: readonly MetadataEntry[];
  /** The tensors that each applies to, by their names in GGUF. */
  readonly tilings: readonly (readonly [RegExp, Tiling])[];
}

export type ReadHybrid = (settings: Settings, layers: number, kvHeads: number) => Hybrid;

export const readLfm2: ReadHybrid = (settings, layers, kvHeads) => {
  const listed = settings.list("full_attn_idxs");
  const isListed = (layer: number): boolean => !settings.has("full_attn_idxs") || listed.includes(layer);
  const attends =
    readLayerTypes(settings, layers, "conv") ?? Array.from({ length: layers }, (_, i) => isListed(i));
  const metadata: MetadataEntry[] = [
    count("feed_forward_length", lfm2Hidden(settings)),
    { key: "attention.head_count_kv", type: "int32", value: attends.map((yes) => (yes ? kvHeads : 0)) },
    count("shortconv.l_cache", settings.count("conv_L_cache", 3)),
  ];
  return { metadata, tilings: [] };
};

/** The config gives a size from which the real one is worked out. */
function lfm2Hidden(settings: Settings): number {
  const given = settings.count(settings.has("block_ff_dim") ? "block_ff_dim" : "intermediate_size");
  if (!settings.flag("block_auto_adjust_ff_dim", true)) return given;
  const twoThirds = Math.floor((2 * given) / 3);
  const step = settings.count("block_multiple_of", 256);
  return step * Math.ceil(Math.floor(settings.positive("block_ffn_dim_multiplier", 1) * twoThirds) / step);
}

export const readQwen35: ReadHybrid = (settings, layers) => {
  const period =
    readPeriod(settings, layers, "linear_attention") ?? settings.count("full_attention_interval", 4);
  const deltaHead = settings.count("linear_key_head_dim", 128);
  if (settings.count("linear_value_head_dim", 128) !== deltaHead) {
    throw settings.unsupported("linear_value_head_dim", "It must equal linear_key_head_dim.");
  }
  const keyHeads = settings.count("linear_num_key_heads", 16);
  const valueHeads = settings.count("linear_num_value_heads", 32);
  if (valueHeads % keyHeads !== 0) {
    throw settings.invalid("linear_num_value_heads", "a multiple of linear_num_key_heads");
  }
  const metadata: MetadataEntry[] = [
    count("full_attention_interval", period),
    count("ssm.conv_kernel", settings.count("linear_conv_kernel_dim", 4)),
    count("ssm.state_size", deltaHead),
    count("ssm.group_count", keyHeads),
    count("ssm.time_step_rank", valueHeads),
    count("ssm.inner_size", valueHeads * deltaHead),
    { key: "rope.dimension_sections", type: "int32", value: ropeSections(settings) },
  ];
  const tilings: Hybrid["tilings"] = [
    [/attn_qkv|attn_gate|ssm_conv1d/, { axis: 0, headLength: deltaHead, keyHeads, valueHeads }],
    [/ssm_(alpha|beta|dt|a$)/, { axis: 0, headLength: 1, keyHeads, valueHeads }],
    [/ssm_out/, { axis: 1, headLength: deltaHead, keyHeads, valueHeads }],
  ];
  return { metadata, tilings: keyHeads === valueHeads ? [] : tilings };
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

/** The n for which every nth layer has full attention, if there is a list of layers. */
export function readPeriod(settings: Settings, layers: number, otherType: string): number | undefined {
  const isFull = readLayerTypes(settings, layers, otherType);
  if (!isFull) return undefined;
  const period = isFull.indexOf(true) + 1 || layers + 1;
  if (isFull.every((yes, layer) => yes === ((layer + 1) % period === 0))) return period;
  throw settings.unsupported("layer_types", "Full attention must come at regular intervals.");
}

function readLayerTypes(settings: Settings, layers: number, otherType: string): boolean[] | undefined {
  if (!settings.has("layer_types")) return undefined;
  const types = settings.list("layer_types");
  if (types.length !== layers) throw settings.invalid("layer_types", `a list of ${layers} layers`);
  if (types.some((type) => type !== "full_attention" && type !== otherType)) {
    throw settings.unsupported("layer_types", `Its layers may be full_attention or ${otherType}.`);
  }
  return types.map((type) => type !== otherType);
}
