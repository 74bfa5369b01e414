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

/**
 * Models, tokenizers and sessions also work with `using`. Garbage collection frees a session too, in time.
 */
export interface Resource extends Disposable {
  /** Frees the memory. Calls that are running, and later ones, reject with "disposed". */
  dispose(): void;
}

export interface Tokenizer extends Resource {
  /**
   * Splits a text into tokens, and adds no start-of-text token (BOS). The spelling of a control token is
   * ordinary text unless `special` is set. In a result of over 2^20 tokens, equal tokens are one object, so
   * copy a token before you change it.
   */
  tokenize(text: string, options?: { special?: boolean }): Promise<Token[]>;
  /** The text of these ids, with control tokens spelled out. It may have up to 2^26 bytes. */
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
  /** The tokens that end a text. */
  eosIds: number[];
  /** Whether the model has a chat template, so that a prompt can be a list of messages. */
  chat: boolean;
  /**
   * What a chat gets when it sets no sampling option, in sessions too. A seed does not count as one. It is
   * the publisher's advice, from `generation_config.json` or a GGUF file's `general.sampling` keys. A model
   * that has none gets ours: a temperature of 0.2, a min-p of 0.1 and a repetition penalty of 1.1. Under a
   * constraint, or with tools, such a chat's answer is greedy. A text prompt, and any call that sets a
   * sampling option, gets only what it asks for.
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

/**
 * A model in a worker of its own. Concurrent calls share its forward passes, which changes no bit of any
 * result.
 *
 * Up to 256 calls of `generate`, `score`, `choose` and `beamSearch` run at once, and as many again with
 * `processLogits`. So do four of `classify` and `extract`. Further calls wait in order. Sessions and streams
 * never wait. Each of them holds 4 bytes for each token of the vocabulary, until a call fails with
 * "out-of-memory".
 *
 * Input past a limit is refused with "invalid-argument", unless its description names another code.
 * Characters are UTF-16 units, as in a string's `length`. These limits hold for every call:
 *
 * - A text may have 2^24 (16.8 million) characters, and a list of token ids as many ids.
 * - A prompt must fit in the context length, or the call rejects with "context-full".
 * - A chat, its tools, all of `templateVariables`, a constraint, `stop` and the choices of `choose` may each
 *   have 2^24 characters, 2^18 values and 64 levels of nesting.
 * - Any other list or record, such as `logitBias`, may have 2^20 entries.
 */
export interface Model extends Tokenizer, Counting, Tasks {
  readonly info: ModelInfo;
  /** Continues a text or answers a chat, and gives the whole result. */
  generate<Given extends Constraint = Constraint>(
    prompt: Prompt,
    options?: Generating & Templating & Constraining<Given>,
  ): Promise<Result & ValueOf<Given>>;
  /**
   * Gives the steps of `generate` one at a time. The first comes at once, and later ones may come in bursts,
   * some hundredths of a second apart. Leaving the loop stops the work.
   */
  stream(prompt: Prompt, options?: Generating & Templating & Constraining): AsyncIterable<Step>;
  /** Searches for the likeliest texts, and gives the finished ones, best first. */
  beamSearch<Given extends Constraint = Constraint>(
    prompt: Prompt,
    options?: BeamOptions & Templating & Constraining<Given>,
  ): Promise<(Result & { score: number } & ValueOf<Given>)[]>;
  /**
   * How likely the model finds each token of `continuation`. A text is tokenized apart from the prompt, so
   * start it with its space. With `topLogprobs`, each step lists what the model expected there. After a chat,
   * a text is scored as the answer, with no thought before it unless `thinking` is true, and ids as the whole
   * reply.
   */
  score(
    prompt: Prompt,
    continuation: string | readonly number[],
    options?: Scoring & Templating,
  ): Promise<Scored>;
  /**
   * The exact probability of each of up to 100,000 whole texts, likeliest first. Tokens that choices share
   * are read once, and no thought comes before them.
   */
  choose(prompt: Prompt, choices: readonly string[], options?: Abortable & Templating): Promise<Choice[]>;
  /**
   * Autocomplete: short texts to append to `text`, which may end inside a word. They are distinct, and
   * ordered by the probability of their first word. The list is empty when the model has nothing confident to
   * offer.
   */
  complete(text: string, options?: Completing): Promise<Suggestion[]>;
  /**
   * Reads the prompt, and gives a session that goes on from it. `maxTokens` is only for `overflow`, which
   * leaves that much room.
   *
   * A constraint covers all text after the prompt, and follows `fork` and `rewind`. `append` and a forced
   * `step` reject with "invalid-argument" if no match could follow, and change nothing. `inspect` shows the
   * constraint as a stage, while `logits` and each step's `logprob` stay the model's own. With `tools`, a
   * session is held to the form of calls, but shows them as text.
   */
  createSession(
    prompt: Prompt,
    options?: Abortable & Templating & Constraining & SessionOptions & { seed?: number; maxTokens?: number },
  ): Promise<Session>;
  /** The size of the WebAssembly memory in bytes. It never shrinks, so this is also its peak. */
  memoryBytes(): Promise<number>;
}

/**
 * A text that grows one decision at a time. Its calls run in order.
 *
 * Text that was held back for a stop string follows forks and rewinds, and comes with the next step if a
 * stream's loop is left. No stop string starts before or in appended text.
 */
export interface Session extends Resource {
  /** The text so far, with the prompt. */
  readonly tokens: readonly Token[];
  /** Used by calls that give none. It is picked at random when the session was given none. */
  readonly seed: number;
  /** With `store`: the prompt's key for `cache.delete`. It is absent if storage is full or refused, and in a fork. */
  readonly storedKey?: string;
  /** A copy of the model's scores for the next token, over the whole vocabulary. */
  logits(): Promise<Float32Array>;
  /** What `step` would do. It changes nothing and does not run the model again. */
  inspect(options?: Sampling & Processing & Inspecting): Promise<Trace>;
  /**
   * What each layer did at one position. It changes nothing. A table or a recording rejects with
   * "unsupported".
   */
  internals(options?: Probing): Promise<{ layers: Layer[] }>;
  /** Samples one token, and adds it to the text. */
  step(options?: Stepping): Promise<Step>;
  /**
   * Steps until something ends the text. The session holds exactly the tokens yielded so far, inside the loop
   * and after a break or an abort, so the loop may call `inspect`. If the context is full from the start, it
   * rejects as `step` does.
   */
  stream(options?: Generating): AsyncIterable<Step>;
  /** Adds a text or token ids. An aborted append leaves the session unchanged. */
  append(input: string | readonly number[], options?: Abortable): Promise<void>;
  /** Drops the last `count` tokens, 1 by default. At least one token must stay. */
  rewind(count?: number): Promise<void>;
  /**
   * A copy that shares the KV cache with this session until they differ. It keeps the seed unless it is given
   * another.
   */
  fork(options?: { seed?: number }): Promise<Session>;
}

export interface Stepping extends Sampling, Processing {
  /** A number in [0, 1) to use in place of the random one. */
  draw?: number;
  /** The id of a token to take, whatever the sampler would pick. */
  token?: number;
}

export interface Generating extends Sampling, Processing, Limits {
  /**
   * Where guesses at the next tokens come from. Only the speed changes, never the text.
   *
   * - "lookup", the default, guesses what followed the text's last four or more tokens earlier in the text.
   *   On a model with recurrent layers, where a miss costs more, it waits for a match of twelve. It stands
   *   down while several calls share the model's passes.
   * - "draft" asks the model that `load` got as `draft`. That pays only if it is many times smaller and
   *   mostly agrees.
   * - `false` guesses nothing but the text that a constraint dictates. Use it to time single steps.
   *
   * After misses, guessing pauses for a while. A constraint rules out the guesses that it forbids. The first
   * two are `prompt_lookup_num_tokens` and `assistant_model` in transformers, and `--spec-type ngram-simple`
   * and `--model-draft` in llama.cpp.
   */
  speculate?: "lookup" | "draft" | false;
  /** Keep going past the end-of-text token. */
  ignoreEos?: boolean;
}

export interface Scoring extends Abortable, Pick<Sampling, "topLogprobs"> {}

/**
 * Beam search follows the rules of transformers. Each step ranks all continuations of all beams by their
 * summed log-probability. Penalties apply to the log-probabilities, which are not rescaled afterwards. A
 * continuation that meets an end token, a stop string or a limit finishes if it is among the first
 * `numBeams`, and the best `numBeams` others run on. A token of probability 0 never does, so a table may give
 * fewer results.
 *
 * Under a constraint, the search looks for the likeliest match. An end that the constraint forces costs
 * nothing, and of several ways to spell a text in tokens only the likeliest goes on. So each text is listed
 * once, with the `logprob` that `choose` gives it, but a text may be missed.
 */
export interface BeamOptions extends Penalties, Limits {
  /**
   * 4 by default, and at most 1,024. Its product with `maxTokens`, or with the context length if that is
   * less, may be 2^19.
   */
  numBeams?: number;
  /**
   * A finished text's `score` is its sum divided by `length ** lengthPenalty`, with the end token counted. So
   * a higher value favours longer texts. The default is 1, or 0 under a constraint.
   */
  lengthPenalty?: number;
  /**
   * Ends the search once `numBeams` texts are finished. By default, the best running beam must also score no
   * better than the worst of them.
   */
  earlyStopping?: boolean;
  /** Gets each step's live, pruned and finished continuations. */
  onStep?(beams: Beam[]): void;
}
