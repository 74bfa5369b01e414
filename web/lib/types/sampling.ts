import type { Token } from "./basics.ts";

/**
 * "Don't repeat yourself", as llama.cpp defines it. If the last n tokens have stood earlier, prompt included,
 * the token that followed them loses logit. It leaves single words alone and grows with the length of a
 * repeat, which suits a small model's loops. But it also fights a quotation, and the model can escape by
 * misspelling a word.
 */
export interface Dry {
  /** The loss is `multiplier * base ** (n - allowedLength)`. 0 is off, and 0.8 is usual. */
  multiplier: number;
  /** 1.75 by default. */
  base?: number;
  /** Shorter repeats are free; 2 by default. */
  allowedLength?: number;
  /**
   * No repeat reaches back across one of these, and a token that holds one is not penalised. By default they
   * are a line break, `:`, `"` and `*`. There may be 64, of up to 40 bytes each. The model-free `inspect`
   * cannot spell its tokens, so it has none. They are `--dry-sequence-breaker` in llama.cpp.
   */
  breakers?: readonly string[];
}

/**
 * Here "the prompt" is what the call or the session began with. Appended tokens come after it, and a fork
 * keeps the boundary. Penalties reach back without limit, where llama.cpp's see the last 64 tokens. A ban on
 * every token is an error.
 */
export interface Penalties {
  /**
   * Adds a number to the logit of a token id, and `-Infinity` bans the token. A word has several spellings in
   * tokens, so the model may take another. It is `sequence_bias` in transformers.
   */
  logitBias?: Record<number, number>;
  /**
   * For each token in the text, prompt included, this divides a positive logit and multiplies a negative one.
   * 1 is off. It also penalises "the", punctuation and names that should recur. It is `--repeat-penalty` in
   * llama.cpp.
   */
  repetitionPenalty?: number;
  /**
   * Subtracted for each time that the token came after the prompt. That grows without bound, so long texts
   * lose their common words.
   */
  frequencyPenalty?: number;
  /**
   * Subtracted once if the token came after the prompt, so it is no stronger on the tenth repeat than on the
   * first.
   */
  presencePenalty?: number;
  dry?: Dry;
  /**
   * Bans any token that would repeat a run of this many tokens, prompt included. 0 is off. A name of that
   * length can then appear only once.
   */
  noRepeatNgramSize?: number;
}

/**
 * The penalties run first, and then these stages, each in the order in which it is listed. A stage sees the
 * list that the one before left, rescaled to sum to 1. None is on unless it is asked for, except in a chat
 * that sets none, which gets `info.sampling`. A cut always keeps at least one token. Among equal logits the
 * lower token id ranks first, in every cut, in the draw and in beams.
 *
 * Unless a description says otherwise, transformers, OpenAI and llama.cpp have the same name for an option,
 * if they have it, as in `top_p` and `--top-p`. Their defaults differ. When it samples, transformers applies
 * a top-k of 50. llama.cpp applies top-k 40, top-p 0.95, min-p 0.05 and then temperature 0.8.
 */
export interface Sampling extends Penalties {
  /**
   * Divides the logits, and is 1 by default. 0 is greedy: it takes the top token with no draw, as
   * `do_sample=False` does in transformers. It is `--temp` in llama.cpp.
   */
  temperature?: number;
  /**
   * Keeps the tokens whose logit is within this many standard deviations of the top one, at any temperature.
   * 0 is off. The deviation is mostly that of the tail, so it differs between models.
   */
  topNSigma?: number;
  /**
   * Keeps this many of the likeliest tokens. 0 is off. That is too few of a flat list, and too many of a
   * peaked one.
   */
  topK?: number;
  /**
   * Keeps the fewest top tokens whose total reaches this. 1 is off. At a high temperature it lets in
   * thousands. A total within 1e-6 counts as reaching it, since float32 rounding can leave 34% + 18% short of
   * 0.52.
   */
  topP?: number;
  /**
   * Top-p, with the `topP` of the first bin whose `maxEntropy`, in bits, the list does not exceed, or else of
   * the last. The bins are in rising order, and `calibrate` of "nextword/study" finds them. They hold only
   * for text like the one that they were calibrated on, and for the model's own probabilities, so use them
   * without a temperature or penalties.
   */
  conformal?: readonly { maxEntropy: number; topP: number }[];
  /**
   * Keeps the tokens that have at least this share of the top token's probability. After a very sure token,
   * nothing else is left.
   */
  minP?: number;
  /**
   * Keeps the fewest tokens whose total reaches this, taking first those whose surprise is nearest to the
   * entropy. So it can cut the top token. It is `--typical` in llama.cpp.
   */
  typicalP?: number;
  /** Keeps the tokens that have at least this probability, whatever the shape of the list. */
  epsilonCutoff?: number;
  /**
   * For a value e and the entropy H in nats, keeps the tokens whose probability is at least min(e, √e ×
   * exp(−H)). Useful values lie near 0.001, and depend on the model.
   */
  etaCutoff?: number;
  /**
   * The stages that are named swap among their own places, and the rest stay. It is `--samplers` in
   * llama.cpp.
   */
  order?: readonly StageName[];
  /**
   * An integer in [0, 2^32). A call without one picks one, and reports it. After n tokens, the draw is output
   * n, from 0, of SplitMix64 with this seed, as a 53-bit fraction. Seeds do not carry over to other runtimes.
   */
  seed?: number;
  /**
   * How many of the model's likeliest tokens each step lists. It counts as no more than the vocabulary, so a
   * huge number lists every token.
   *
   * A result of `generate` or `score` may list 2^21 tokens in all, while `stream` has no such limit. A call
   * is refused before it starts if its `maxTokens`, or the ids that it scores, would pass that. A chat, a
   * text with `stop` or a constraint, and the score of a string fail only when they reach it, since they may
   * end sooner.
   */
  topLogprobs?: number;
}

export type StageName = Exclude<keyof Sampling, "order" | "seed" | "topLogprobs">;

export interface Processing {
  /**
   * Edits the next token's logits in place, before the constraint and the stages. `tokens` has the ids so
   * far, prompt included. It is `logits_processor` in transformers.
   *
   * - It runs on the caller's thread, once for each token that is sampled and once for each `inspect`, which
   *   lists it as a stage. While it is slow, its own call waits and others go on. An abort takes effect at
   *   once.
   * - A promise that it returns is awaited, and the value is not used. Then the array goes back to the worker
   *   and is left empty, so keep `logits.slice()` if you need it.
   * - It may call a model, this one too. It must not wait for the session that it serves, whose calls run in
   *   order.
   * - If it throws, the call rejects with that error. A logit of `NaN` or `Infinity` is an
   *   "invalid-argument", and so is a ban on every token, or on all that a constraint allows.
   * - A step's `logprob`, `rank`, `entropy` and `topLogprobs` stay the model's own. Stop strings, seeds and
   *   speculation work as ever.
   */
  processLogits?(logits: Float32Array, state: { tokens: readonly number[] }): unknown;
}

export interface Inspecting {
  /** How many candidates each stage lists; 10 by default. All stages together may list 2^21. */
  top?: number;
  /**
   * A number in [0, 1) to use for the draw. The surviving tokens own ranges of that line, likeliest first.
   */
  draw?: number;
  /** Also draws this many times, up to 10 million, and reports `counts`. */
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
  /** The token that `step` would take with these options. */
  chosen: T;
  counts?: (T & { count: number })[];
}

/** A stage's result. Its figures cover the whole vocabulary. */
export interface Stage<T> {
  name: "model" | "processLogits" | "constraint" | StageName;
  /** How many tokens are left. */
  kept: number;
  /** The share of the incoming distribution that this stage kept, before rescaling. */
  keptMass: number;
  /** In bits. */
  entropy: number;
  /** The likeliest tokens, including those that this stage cut (`kept: false`, probability 0). */
  top: (T & { logit: number; probability: number; cumulative: number; kept: boolean })[];
}
