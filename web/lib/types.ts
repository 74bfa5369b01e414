/// <reference lib="esnext.disposable" preserve="true" />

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

export interface Abortable {
  /** An abort rejects with `signal.reason`, and harms no other call. */
  signal?: AbortSignal;
}

export interface Resource extends Disposable {
  /** Frees the memory. Calls that are running, and later ones, reject with "disposed". */
  dispose(): void;
}

export interface Progress {
  phase: "download" | "prepare";
  loaded: number;
  total?: number;
}

export interface FetchOptions extends Abortable {
  /** True by default. "refresh" asks the server whether a cached copy is still current. */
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

export interface Tokenizer extends Resource {
  /** Adds no BOS. The spelling of a control token is ordinary text unless `special` is set. */
  tokenize(text: string, options?: { special?: boolean }): Promise<Token[]>;
  detokenize(ids: readonly number[]): Promise<string>;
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
  threads: number;
  simd: "plain" | "relaxed";
  /** Whether the next load will find the model in the cache. */
  cached: boolean;
  /** Names the weights and the version of the arithmetic. Equal fingerprints give equal logits. */
  fingerprint: string;
}

/** Concurrent calls on one model share its forward passes. */
export interface Model extends Tokenizer {
  readonly info: ModelInfo;
  generate(prompt: Prompt, options?: Generating & Templating): Promise<Result>;
  /** Leaving the loop stops the work. */
  stream(prompt: Prompt, options?: Generating & Templating): AsyncIterable<Step>;
  /** The finished sequences, best first. */
  beamSearch(prompt: Prompt, options?: BeamOptions & Templating): Promise<(Result & { score: number })[]>;
  /** How likely the model finds each token of `continuation`. */
  score(
    prompt: Prompt,
    continuation: string | readonly number[],
    options?: Abortable & Templating,
  ): Promise<Scored>;
  /** Autocomplete: short, confident texts to append to `text`, which may end inside a word. */
  complete(text: string, options?: Completing): Promise<Scored[]>;
  createSession(prompt: Prompt, options?: Abortable & Templating & { seed?: number }): Promise<Session>;
  /** The size of the WebAssembly memory in bytes. It never shrinks, so this is also its peak. */
  memoryBytes(): Promise<number>;
}

/** A text that grows one decision at a time. Its calls run in order. */
export interface Session extends Resource {
  readonly tokens: readonly Token[];
  /** Used by calls that give none. It is picked at random when the session was given none. */
  readonly seed: number;
  /** A copy of the model's scores for the next token, over the whole vocabulary. */
  logits(): Promise<Float32Array>;
  /** What step() would do. It changes nothing and does not run the model again. */
  inspect(options?: Sampling & Inspecting): Promise<Trace>;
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

/** Text (with a BOS where the model wants one), exact token ids, or a chat. */
export type Prompt = string | readonly number[] | readonly Message[];

export interface Message {
  role: "system" | "user" | "assistant";
  content: string;
}

export interface Templating {
  /** Variables for the chat template, such as `enable_thinking` or a fixed date. */
  templateVariables?: Record<string, unknown>;
}

export interface Penalties {
  logitBias?: Record<number, number>;
  repetitionPenalty?: number;
  frequencyPenalty?: number;
  presencePenalty?: number;
  noRepeatNgramSize?: number;
}

/** No filter or penalty is on unless asked for. */
export interface Sampling extends Penalties {
  /** 1 by default; 0 is greedy. */
  temperature?: number;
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

export interface Stepping extends Sampling {
  draw?: number;
  token?: number;
}

export interface Limits extends Abortable {
  /** New tokens; 256 by default, and 8 for complete(). */
  maxTokens?: number;
  stop?: readonly string[];
}

export interface Generating extends Sampling, Limits {
  /** Speculative decoding: guess ahead from the text so far, or with the draft model. */
  speculate?: "lookup" | "draft";
  /** Keep going past the end-of-text token. */
  ignoreEos?: boolean;
}

export interface BeamOptions extends Penalties, Limits {
  /** 4 by default. */
  numBeams?: number;
  /** 1 by default. */
  lengthPenalty?: number;
  /** False by default. */
  earlyStopping?: boolean;
  onStep?(beams: Beam[]): void;
}

export interface Completing extends Limits {
  /** The most suggestions to give; 3 by default. */
  count?: number;
  /** The least chance of a whole suggestion, given what was typed; 0.03 by default. */
  minProbability?: number;
}

export interface Inspecting {
  /** How many candidates each stage lists; 10 by default. */
  top?: number;
  /** Use this number in [0, 1) for the draw. Survivors own ranges of that line, likeliest first. */
  draw?: number;
  /** Also draw this many times, and report `counts`. */
  draws?: number;
}

export interface Token {
  id: number;
  /** Shows U+FFFD where the token holds only part of a character. */
  text: string;
  bytes: Uint8Array;
}

/** These figures are the model's own. Reshaped ones appear only in a Trace. */
export interface Step extends Token {
  /** A natural log. */
  logprob: number;
  /** 0 for the likeliest token. */
  rank: number;
  /** The total chance of this token and all likelier ones. */
  cumulative: number;
  /** In bits. */
  entropy: number;
  topLogprobs: (Token & { logprob: number })[];
  /** Text that is safe to print now: whole characters, and no part of a stop string. */
  delta: string;
  /** Absent when nothing was drawn. */
  seed?: number;
  /** On the last step only. */
  finishReason?: FinishReason;
}

export type FinishReason = "eos" | "stop" | "length" | "context-full";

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
  name: "model" | StageName;
  kept: number;
  /** The share of the incoming distribution that this stage kept, before rescaling. */
  keptMass: number;
  /** In bits. */
  entropy: number;
  /** The likeliest tokens, including those that this stage cut (`kept: false`, probability 0). */
  top: (T & { logit: number; probability: number; cumulative: number; kept: boolean })[];
}

/** `steps` includes the end-of-text token where there is one; `text` does not. */
export interface Scored {
  text: string;
  steps: Step[];
  logprob: number;
}

export interface Result extends Scored {
  finishReason: FinishReason;
  /** Reproduces this result. Absent when nothing was drawn. */
  seed?: number;
  usage: Usage;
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
