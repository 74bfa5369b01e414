import type { Token } from "./basics.ts";

/** "Don't repeat yourself", as llama.cpp defines it: a token that extends a repeat of n tokens loses logit. */
export interface Dry {
  /** The loss is `multiplier * base ** (n - allowedLength)`. 0 is off, and 0.8 is usual. */
  multiplier: number;
  /** 1.75 by default. */
  base?: number;
  /** Shorter repeats are free; 2 by default. */
  allowedLength?: number;
  /** No repeat reaches back across one of these; by default a line break, `:`, `"` and `*`. */
  breakers?: readonly string[];
}

export interface Penalties {
  logitBias?: Record<number, number>;
  repetitionPenalty?: number;
  frequencyPenalty?: number;
  presencePenalty?: number;
  dry?: Dry;
  noRepeatNgramSize?: number;
}

/** No filter or penalty is on unless asked for. */
export interface Sampling extends Penalties {
  /** 1 by default; 0 is greedy. */
  temperature?: number;
  /** Keeps logits within this many standard deviations of the top one. 0 is off. */
  topNSigma?: number;
  topK?: number;
  topP?: number;
  /** Top-p whose p depends on the entropy of the distribution that reaches it; bins in rising order. */
  conformal?: readonly { maxEntropy: number; topP: number }[];
  minP?: number;
  typicalP?: number;
  epsilonCutoff?: number;
  etaCutoff?: number;
  /** Stages run as the options are listed here. Those named swap among their own places; the rest stay. */
  order?: readonly StageName[];
  /** An integer in [0, 2^32). The draw is a fixed function of it and of the number of tokens so far. */
  seed?: number;
  /** How many of the model's likeliest tokens each step lists. */
  topLogprobs?: number;
}

export type StageName = Exclude<keyof Sampling, "order" | "seed" | "topLogprobs">;

export interface Processing {
  /**
   * Edits the next token's logits in place, on the caller's thread, before the constraint and the stages. `tokens` has
   * the ids so far, prompt included. A promise that it returns is awaited, and then the array goes back to the worker
   * and is left empty. If it throws, the call rejects with that error. A step's `logprob`, `rank` and `entropy` stay the
   * model's own.
   */
  processLogits?(logits: Float32Array, state: { tokens: readonly number[] }): unknown;
}

export interface Inspecting {
  /** How many candidates each stage lists; 10 by default. */
  top?: number;
  /** Use this number in [0, 1) for the draw. Survivors own ranges of that line, likeliest first. */
  draw?: number;
  /** Also draw this many times, and report `counts`. */
  draws?: number;
}

export interface Trace<T = Token> {
  /** The model's distribution, then one entry for each stage that is on. */
  stages: Stage<T>[];
  /** The final distribution, by token id. */
  probabilities: Float32Array;
  seed: number;
  /** Absent when greedy. */
  draw?: number;
  chosen: T;
  counts?: (T & { count: number })[];
}

/** A stage's result. Its figures cover the whole vocabulary. */
export interface Stage<T> {
  name: "model" | "processLogits" | "constraint" | StageName;
  kept: number;
  /** The share of the incoming distribution that this stage kept, before rescaling. */
  keptMass: number;
  /** In bits. */
  entropy: number;
  /** The likeliest tokens, including those that this stage cut (`kept: false`, probability 0). */
  top: (T & { logit: number; probability: number; cumulative: number; kept: boolean })[];
}
