import type { Abortable, Token } from "./basics.ts";

export interface Probing extends Abortable {
  /** An index into the session's tokens; the last by default. */
  position?: number;
  /** How many tokens each layer's lens lists; 10 by default, and at most 1,000. */
  top?: number;
}

export interface Layer<T = Token> {
  /**
   * For each query head, its weights on positions 0 to `position`. They sum to 1, and are 0 outside a sliding
   * window. The list is empty for a layer without attention, as most of LFM2's and Qwen3.5's are.
   */
  attention: Float32Array[];
  /** The logit lens: this layer's output through the final norm and the head. Likeliest first. */
  top: (T & { probability: number })[];
  /** Of the lens, in bits. */
  entropy: number;
}
