import type { Token } from "./basics.ts";
import type { Calling } from "./chat.ts";

/** A token with the model's own figures, from before any sampler stage. A `Trace` has the reshaped ones. */
export interface Step extends Token, Calling {
  /** A natural log. */
  logprob: number;
  /**
   * Only on the end token of a constrained text, where it counts towards the text's `logprob` in place of the token's own.
   * Whatever the constraint forbids counts as an end, so it is 0 where nothing else may come.
   */
  endLogprob?: number;
  /** 0 for the likeliest token. */
  rank: number;
  /** The total probability of this token and all likelier ones. */
  cumulative: number;
  /** In bits. */
  entropy: number;
  /** The model's likeliest tokens at this place, as many as the option of this name asks for. */
  topLogprobs: (Token & { logprob: number })[];
  /**
   * Text that is safe to print now: whole characters, and no part of a stop string. The deltas joined are the
   * result's `text`. An end token adds none, and a character that the limit cuts off is not printed.
   */
  delta: string;
  /** As `delta`, for the thought. Each of its steps has one, and it is empty for the tags. */
  reasoningDelta?: string;
  /** Absent when nothing was drawn. */
  seed?: number;
  /** On the last step only. */
  finishReason?: FinishReason;
  /** On a stream's last step only. */
  usage?: Usage;
}

/**
 * "eos" means that the model ended the text, and "stop" that a stop string did. "length" and "context-full"
 * mean that `maxTokens` or the context ran out, or that a constraint was closed early to fit in them.
 * "unrecorded" means that the text has left a recording.
 */
export type FinishReason = "eos" | "stop" | "length" | "context-full" | "unrecorded";

/** `steps` includes the end-of-text token where there is one; `text` does not. */
export interface Scored {
  text: string;
  steps: Step[];
  logprob: number;
}

export interface Result extends Scored, Calling {
  /** The thought, without its tags. It is no part of `text`. */
  reasoning?: string;
  finishReason: FinishReason;
  /** Reproduces this result. Absent when nothing was drawn. */
  seed?: number;
  usage: Usage;
  /**
   * With `jsonSchema`, the parsed text. A whole number that a JavaScript number would round is a bigint, so
   * that it keeps every digit. A number with a fraction or an exponent is the nearest JavaScript number.
   */
  value?: unknown;
}

export interface Usage {
  promptTokens: number;
  /** Prompt tokens that an earlier or concurrent call had already read. */
  cachedTokens: number;
  newTokens: number;
  /** Tokens that speculation guessed, and how many of them stood. */
  guessed: number;
  accepted: number;
}

export interface Beam {
  id: number;
  parent?: number;
  token: Token;
  logprob: number;
  score: number;
  state: "live" | "pruned" | "done";
}
