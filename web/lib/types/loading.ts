import type { Abortable } from "./basics.ts";

/**
 * "hf:owner/name[@revision][/file.gguf]"; the URL (in Node also the path) of a GGUF file or of a
 * checkpoint folder; files that the user picked; or a table of next-word chances.
 */
export type ModelSource = string | URL | Blob | readonly File[] | TableModel;

/**
 * A toy model: `{ "on the": { " mat": 34, " floor": 18 } }`. The longest key that ends the text applies, so
 * "" is a fallback; with none, the text ends. Weights are scaled to sum to 1, and a logit is the log of
 * that. Tokens are the inner keys, spaces included, numbered as they first appear. Other text becomes
 * byte tokens, which have chance 0.
 */
export interface TableModel {
  table: Record<string, Record<string, number>>;
}

export interface Progress {
  phase: "download" | "prepare";
  loaded: number;
  total?: number;
}

export interface FetchOptions extends Abortable {
  /** True by default, which follows the server's caching headers. "refresh" always asks, and waits for the answer. */
  cache?: boolean | "refresh";
  hubUrl?: string;
  /** For gated models. It is sent to the hub only, and never stored. */
  hubToken?: string;
  onProgress?(progress: Progress): void;
}

export interface LoadOptions extends FetchOptions {
  /** The number of cores by default, up to 8. A page that is not cross-origin isolated gets one. */
  threads?: number;
  /** The model's own by default, up to 8,192. */
  contextLength?: number;
  /** The KV cache's limit, in tokens over all sessions. */
  kvCapacity?: number;
  /** How a checkpoint's weights are quantized. */
  quantize?: "q4_0" | "q5_0" | "q8_0";
  /** "f32" is the slow reference path: weights as stored, with activations and the KV cache in float32. */
  precision?: "fast" | "f32";
  /** Chosen by feature detection when absent. Results do not depend on it. */
  simd?: "plain" | "relaxed";
  /** A smaller model with the same vocabulary, for speculative decoding. */
  draft?: ModelSource;
}
