// The publisher's advice on sampling, from generation_config.json, under llama.cpp's keys and types.

import type { MetadataEntry } from "./gguf-writer.ts";
import type { JsonObject } from "./text-files.ts";

interface Setting {
  readonly field: string;
  readonly key: string;
  readonly type: "int32" | "float32";
  /** What a publisher can have meant: a top_p of 0 may stand for "off". The core checks what the sampler takes. */
  readonly plausible: readonly [least: number, most: number];
  /** What transformers assumes, and some tools write out unasked. */
  readonly usual: number;
}

const SETTINGS: readonly Setting[] = [
  { field: "temperature", key: "temp", type: "float32", plausible: [0, 100], usual: 1 },
  { field: "top_k", key: "top_k", type: "int32", plausible: [0, 2 ** 31 - 1], usual: 50 },
  { field: "top_p", key: "top_p", type: "float32", plausible: [1e-6, 1], usual: 1 },
  { field: "min_p", key: "min_p", type: "float32", plausible: [0, 1], usual: 0 },
  { field: "repetition_penalty", key: "penalty_repeat", type: "float32", plausible: [0.01, 100], usual: 1 },
];

/** A value that makes no sense is left out, since bad advice is no reason to refuse a model. */
export function samplingMetadata(config: JsonObject = {}): MetadataEntry[] {
  // Greedy decoding is temperature 0 in GGUF. Of the other settings, only the penalty changes what it picks.
  const advice: JsonObject =
    config.do_sample === false ? { temperature: 0, repetition_penalty: config.repetition_penalty } : config;
  const given = SETTINGS.filter((setting) => isSound(advice[setting.field], setting));
  // Publishers often set a temperature and forget do_sample, so its absence does not mean greedy.
  if (config.do_sample !== true && given.every(({ field, usual }) => advice[field] === usual)) return [];
  return given.map(({ field, key, type }) => ({
    key: `general.sampling.${key}`,
    type,
    value: advice[field] as number,
  }));
}

function isSound(value: unknown, { type, plausible: [least, most] }: Setting): boolean {
  if (typeof value !== "number" || (type === "int32" && !Number.isInteger(value))) return false;
  return value >= least && value <= most;
}
