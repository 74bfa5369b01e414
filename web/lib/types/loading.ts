import type { Abortable } from "./basics.ts";

/**
 * Where a model comes from:
 *
 * - A name from the catalog, such as "pythia-14m". In Node, a file or folder of that name comes first. In a
 *   page, write the URL of such a one as "./gpt2".
 * - `"hf:owner/name[@revision][/file.gguf]"`, for a checkpoint or a GGUF file on the Hugging Face hub.
 * - The URL of a GGUF file, a recording or a checkpoint's folder, or in Node also its path.
 * - Files that the user picked, or a {@link TableModel}.
 */
export type ModelSource = string | URL | Blob | readonly File[] | TableModel;

/**
 * A toy model, whose table looks like `{ "on the": { " mat": 34, " floor": 18 } }`. The longest key that ends
 * the text applies, so "" is a fallback, and with none the text ends. Weights are scaled to sum to 1, and a
 * logit is the log of that. The tokens are the inner keys, spaces included, numbered as they first appear,
 * and the token "" ends the text. Other text becomes byte tokens of probability 0.
 *
 * A table may have 2^21 keys, inner and outer, with 2^14 characters in one and 2^24 in all.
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
  /**
   * By default a downloaded model is stored, and the server's caching headers say when to ask whether it has
   * changed. "refresh" always asks, and waits for the answer. `false` neither reads nor fills the cache.
   *
   * A new version replaces the stored one only once it is whole and has loaded, so for that time both take up
   * room. If it cannot be had, the old one is used, and a warning on the console says why. Weights from the
   * hub are checked against their SHA-256, and a warning says so if the hub gives none.
   */
  cache?: boolean | "refresh";
  /** A mirror of the Hugging Face hub. */
  hubUrl?: string;
  /** For gated models. It is sent to the hub only, and never stored. */
  hubToken?: string;
  onProgress?(progress: Progress): void;
}

export interface LoadOptions extends FetchOptions {
  /**
   * The number of cores by default, up to 8. At most 64 may be asked for. A page that is not cross-origin
   * isolated gets one, and so does a model that is too large for the device's shared memory. Results do not
   * depend on it.
   */
  threads?: number;
  /** The most tokens in one text. The default is the model's own, up to 8,192. */
  contextLength?: number;
  /**
   * The KV cache's limit, in tokens over all sessions. The default is up to four contexts, and a value below
   * the model's context also shortens the default `contextLength`. The cache grows by pages of 32 tokens,
   * which take memory only while they are in use, and tokens that several texts start with count once. When
   * it is full, finished calls give up their pages first, and then idle sessions, which read their text again
   * when they are next used.
   *
   * What finished calls leave behind adds at most 256 MB to the most that running calls and open sessions
   * have needed at once. That is checked after each step, so a few pages more may be in use for a moment. A
   * text is trimmed from its end, so its start still serves. Replies and scored texts that came after a known
   * prompt go first. Long texts last longer than short ones, and a prefix that is used again and again lasts
   * longest.
   *
   * A token takes 23 KB in SmolLM2-135M, 41 KB in SmolLM2-360M, 29 KB in Granite 4.0 350M, 34 KB in LFM2-350M
   * and 12 KB in Qwen3.5-0.8B.
   *
   * Most of Qwen3.5's layers sum up the text in a state, which takes 20 MB for that model. Each text, beam
   * and fork has one at its end. A text keeps up to three earlier ones, and goes back by reading on from the
   * nearest, which changes no result. They lie at most 40 tokens before a prompt's end, where the text parted
   * from an earlier one, or at multiples of 32 tokens, more of them near the end. So the second prompt with
   * the same instructions may read them again, and later ones do not.
   */
  kvCapacity?: number;
  /**
   * How a checkpoint's weights are stored; "q8_0" by default. `load` rounds them plainly, so for fewer bits
   * `nextword convert` makes a much better file. A GGUF file is taken as it is.
   */
  quantize?: "q4_0" | "q5_0" | "q8_0";
  /** "f32" is the slow reference path: weights as stored, with activations and the KV cache in float32. */
  precision?: "fast" | "f32";
  /** Chosen by feature detection when absent. Results do not depend on it. */
  simd?: "plain" | "relaxed";
  /** A smaller model with the same vocabulary, for `speculate: "draft"`. */
  draft?: ModelSource;
}
