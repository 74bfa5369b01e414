/// <reference lib="esnext.disposable" preserve="true" />

import type { Abortable, Limits, Token } from "./types/basics.ts";
import type { SessionOptions } from "./types/cache.ts";
import type { Counting, Prompt, Templating } from "./types/chat.ts";
import type { Completing, Suggestion } from "./types/completion.ts";
import type { Choice, Constraining, Constraint, ValueOf } from "./types/constraints.ts";
import type { Layer, Probing } from "./types/internals.ts";
import type { RecordingInfo } from "./types/recording.ts";
import type { Beam, Result, Scored, Step } from "./types/results.ts";
import type { Inspecting, Penalties, Processing, Sampling, Trace } from "./types/sampling.ts";
import type { Tasks } from "./types/tasks.ts";

export type * from "./types/basics.ts";
export type { SessionOptions, StoredPrompt } from "./types/cache.ts";
export type * from "./types/chat.ts";
export type * from "./types/completion.ts";
export type * from "./types/constraints.ts";
export type * from "./types/internals.ts";
export type * from "./types/loading.ts";
export type * from "./types/recording.ts";
export type * from "./types/results.ts";
export type * from "./types/sampling.ts";
export type * from "./types/tasks.ts";

export interface Resource extends Disposable {
  /** Frees the memory. Calls that are running, and later ones, reject with "disposed". */
  dispose(): void;
}

export interface Tokenizer extends Resource {
  /** Adds no BOS. The spelling of a control token is ordinary text unless `special` is set. */
  tokenize(text: string, options?: { special?: boolean }): Promise<Token[]>;
  detokenize(ids: readonly number[]): Promise<string>;
  /** Every token, by id. A control token, such as an end token, shapes a text and is no part of it. */
  vocabulary(): Promise<(Token & { control: boolean })[]>;
}

export interface ModelInfo {
  name: string;
  architecture: string;
  quantization: string;
  vocabSize: number;
  contextLength: number;
  eosIds: number[];
  /** Whether the model has a chat template, so that a prompt can be a list of messages. */
  chat: boolean;
  /**
   * What a chat gets when it sets no sampling option; a seed is none. It is the publisher's advice, from
   * `generation_config.json` or `general.sampling.*`, or else our own. Under a constraint, or with tools, its answer is
   * greedy. A text prompt, and any call that sets a sampling option, gets only what it asks for.
   */
  sampling: Sampling;
  threads: number;
  simd: "plain" | "relaxed";
  /** Whether the next load will find the model in the cache. */
  cached: boolean;
  /** Names the weights and their precision. A file has the same one in every release. */
  fingerprint: string;
  /** Present if the model is a recording. */
  recording?: RecordingInfo;
}

/** Concurrent calls on one model share its forward passes. */
export interface Model extends Tokenizer, Counting, Tasks {
  readonly info: ModelInfo;
  generate<Given extends Constraint = Constraint>(
    prompt: Prompt,
    options?: Generating & Templating & Constraining<Given>,
  ): Promise<Result & ValueOf<Given>>;
  /** Leaving the loop stops the work. */
  stream(prompt: Prompt, options?: Generating & Templating & Constraining): AsyncIterable<Step>;
  /** The finished sequences, best first. */
  beamSearch<Given extends Constraint = Constraint>(
    prompt: Prompt,
    options?: BeamOptions & Templating & Constraining<Given>,
  ): Promise<(Result & { score: number } & ValueOf<Given>)[]>;
  /** How likely the model finds each token of `continuation`. */
  score(
    prompt: Prompt,
    continuation: string | readonly number[],
    options?: Scoring & Templating,
  ): Promise<Scored>;
  /** Likeliest first, with chances that sum to 1. A text that goes on to a longer choice counts for that one alone. */
  choose(prompt: Prompt, choices: readonly string[], options?: Abortable & Templating): Promise<Choice[]>;
  /** Autocomplete: short, confident texts to append to `text`, which may end inside a word. */
  complete(text: string, options?: Completing): Promise<Suggestion[]>;
  /**
   * A constraint covers all text after the prompt, and follows `fork` and `rewind`. `append` and a forced `step`
   * reject if no match could follow. `inspect` shows it as a stage, and `logits` stays the model's own.
   * `maxTokens` is only for `overflow`, which leaves that much room.
   */
  createSession(
    prompt: Prompt,
    options?: Abortable & Templating & Constraining & SessionOptions & { seed?: number; maxTokens?: number },
  ): Promise<Session>;
  /** The size of the WebAssembly memory in bytes. It never shrinks, so this is also its peak. */
  memoryBytes(): Promise<number>;
}

/** A text that grows one decision at a time. Its calls run in order. */
export interface Session extends Resource {
  readonly tokens: readonly Token[];
  /** Used by calls that give none. It is picked at random when the session was given none. */
  readonly seed: number;
  /** With `store`: the prompt's key for `cache.delete`. It is absent if storage is full or refused, and in a fork. */
  readonly storedKey?: string;
  /** A copy of the model's scores for the next token, over the whole vocabulary. */
  logits(): Promise<Float32Array>;
  /** What step() would do. It changes nothing and does not run the model again. */
  inspect(options?: Sampling & Processing & Inspecting): Promise<Trace>;
  /** What each layer did at one position. It changes nothing, and no later bit. */
  internals(options?: Probing): Promise<{ layers: Layer[] }>;
  /** Samples one token. `draw` replaces the random number, and `token` forces the choice. */
  step(options?: Stepping): Promise<Step>;
  /** The session holds exactly the tokens yielded so far, also after a break or an abort. */
  stream(options?: Generating): AsyncIterable<Step>;
  /** An aborted append leaves the session unchanged. */
  append(input: string | readonly number[], options?: Abortable): Promise<void>;
  /** Drops the last `count` tokens, 1 by default. At least one token must stay. */
  rewind(count?: number): Promise<void>;
  /** Shares the KV cache with this session until they differ. It keeps the seed unless given another. */
  fork(options?: { seed?: number }): Promise<Session>;
}

export interface Stepping extends Sampling, Processing {
  draw?: number;
  token?: number;
}

export interface Generating extends Sampling, Processing, Limits {
  /** Guess ahead from the text so far, which is the default, with the draft model, or not at all. Only speed changes. */
  speculate?: "lookup" | "draft" | false;
  /** Keep going past the end-of-text token. */
  ignoreEos?: boolean;
}

export interface Scoring extends Abortable, Pick<Sampling, "topLogprobs"> {}

export interface BeamOptions extends Penalties, Limits {
  /** 4 by default. */
  numBeams?: number;
  /** 1 by default, and 0 under a constraint. */
  lengthPenalty?: number;
  /** False by default. */
  earlyStopping?: boolean;
  onStep?(beams: Beam[]): void;
}
