import { Queue } from "../../shared/queue.ts";
import { NextwordError } from "../errors.ts";
import type { WireLikely, WireResult, WireStart } from "../protocol.ts";
import type {
  Abortable,
  BeamOptions,
  Choice,
  Classifying,
  Completing,
  Constraining,
  Constraint,
  Extracting,
  Generating,
  Model,
  ModelInfo,
  Prompt,
  Result,
  SchemaConstraint,
  Scored,
  Scoring,
  Session,
  SessionOptions,
  Step,
  Suggestion,
  Templating,
  ValueOf,
} from "../types.ts";
import type { LoadedModel } from "../worker/services.ts";
import { integer, type Schema } from "./checks.ts";
import { complete } from "./completion.ts";
import type { Connection } from "./connection.ts";
import { constraining, refuseEndings, withValue } from "./constraints.ts";
import {
  chatDefaults,
  DEFAULT_BEAMS,
  defaultMaxTokens,
  randomSeed,
  usedSeed,
  withSampling,
} from "./defaults.ts";
import { checkListed, checkSize, MAX_BEAM_TOKENS, MAX_RUNNING_CALLS, MAX_RUNNING_TASKS } from "./limits.ts";
import { type Prepared, Prompts } from "./prompts.ts";
import * as schemas from "./schemas.ts";
import { type Backend, RemoteSession, type Rules } from "./session.ts";
import { LONG_SOURCE, SideCompiler } from "./side-compiler.ts";
import { classifyRequest, extractRequest } from "./tasks.ts";
import { RemoteTokenizer } from "./tokenizer.ts";
import { type Spelled, Vocabulary } from "./vocabulary.ts";

type Opening = Abortable & SessionOptions & { seed?: number };

interface Call<Options, Given> extends Pick<Prepared<Options>, "options" | "follow"> {
  start: WireStart;
  rules: Rules;
  finish<Finished extends Result>(result: Finished): Promise<Finished & ValueOf<Given>>;
}

export class RemoteModel extends RemoteTokenizer implements Model {
  readonly info: ModelInfo;
  readonly #backend: Backend;
  readonly #prompts: Prompts;
  readonly #compiler: SideCompiler;
  readonly #queue = new Queue(MAX_RUNNING_CALLS);
  readonly #tasks = new Queue(MAX_RUNNING_TASKS);
  /** Apart, since a `processLogits` may be slow, or wait for another call of this model. */
  readonly #hookedQueue = new Queue(MAX_RUNNING_CALLS);

  constructor(connection: Connection, loaded: LoadedModel) {
    const backend = { connection, vocabulary: new Vocabulary(loaded.vocabulary) };
    super(backend);
    this.info = loaded.info;
    this.#backend = backend;
    this.#prompts = new Prompts(connection);
    this.#compiler = new SideCompiler(connection);
  }

  async generate<Given extends Constraint>(
    text: Prompt,
    given?: Generating & Templating & Constraining<Given>,
  ): Promise<Result & ValueOf<Given>> {
    const { start, options, rules, finish } = await this.#prepare<Generating, Given>(
      text,
      given,
      schemas.generating,
    );
    const { signal, processLogits, ...rest } = options;
    const settings = {
      seed: randomSeed(),
      maxTokens: rules.maxTokens,
      ...withSampling(rest, rules.sampling),
    };
    // A reply, or a text that something else ends, may well be far shorter than its maxTokens.
    const mayBeShort = typeof text !== "string" || rest.stop || start.constraint;
    const { lists, add } = this.#likelyLists(rest.topLogprobs, mayBeShort ? 0 : settings.maxTokens);
    const result = await this.#call(
      "generate",
      { ...start, options: settings },
      [signal],
      add,
      processLogits,
    );
    return finish(this.#result(result, usedSeed(settings), lists));
  }

  async *stream(text: Prompt, given?: Generating & Templating & Constraining): AsyncGenerator<Step> {
    const { start, options, rules, follow } = await this.#prepare<Generating>(
      text,
      given,
      schemas.generating,
    );
    const opening = { seed: randomSeed(), signal: options.signal, wait: false, rules };
    const session = await RemoteSession.create(this.#backend, start, opening);
    try {
      const steps = session.stream(options);
      yield* follow?.(steps) ?? steps;
    } finally {
      session.dispose();
    }
  }

  async beamSearch<Given extends Constraint>(
    text: Prompt,
    given?: BeamOptions & Templating & Constraining<Given>,
  ): Promise<(Result & { score: number } & ValueOf<Given>)[]> {
    const { vocabulary } = this.#backend;
    const { start, options, rules, finish } = await this.#prepare<BeamOptions, Given>(
      text,
      given,
      schemas.beamSearching,
    );
    const { signal, onStep, ...rest } = options;
    const args = {
      ...start,
      options: { numBeams: DEFAULT_BEAMS, maxTokens: rules.maxTokens, ...rest },
      watched: onStep !== undefined,
    };
    const tokens = args.options.numBeams * Math.min(args.options.maxTokens, this.info.contextLength);
    checkSize("The search", tokens, "tokens", MAX_BEAM_TOKENS, " Lower numBeams or maxTokens.");
    const results = await this.#call("beamSearch", args, [signal], (beams) =>
      onStep?.(beams.map((beam) => ({ ...beam, token: vocabulary.token(beam.token) }))),
    );
    return Promise.all(results.map((result) => finish({ ...this.#result(result), score: result.score })));
  }

  async choose(
    text: Prompt,
    given: readonly string[],
    templating?: Abortable & Templating,
  ): Promise<Choice[]> {
    const choices = schemas.checkedChoices(given);
    const { prompt, options } = await this.#prompts.prepare<Abortable>(
      text,
      templating,
      schemas.abortable,
      "choices",
    );
    const chances = await this.#call("choose", { prompt, choices }, [options.signal]);
    return chances
      .map((chance, i) => ({ text: choices[i], ...chance }))
      .sort((a, b) => b.logprob - a.logprob || 0);
  }

  async score(
    start: Prompt,
    continuation: string | readonly number[],
    given?: Scoring & Templating,
  ): Promise<Scored> {
    const text = schemas.checkedText(continuation, "continuation");
    // A result's `text` has no thought, but its steps' ids do.
    const scored = typeof text === "string" ? "text" : undefined;
    const { prompt, options } = await this.#prompts.prepare<Scoring>(start, given, schemas.scoring, scored);
    const { signal, topLogprobs } = options;
    const { lists, add } = this.#likelyLists(topLogprobs, Array.isArray(text) ? text.length : 0);
    const steps = await this.#call("score", { prompt, text, topLogprobs }, [signal], add);
    return this.#backend.vocabulary.scored(steps, undefined, lists);
  }

  async classify<Label extends string>(
    text: string,
    labels: readonly Label[] | Readonly<Record<Label, string>>,
    options?: Classifying,
  ): Promise<{ label: Label; probability: number }[]> {
    const { signal, ...request } = classifyRequest(text, labels, options);
    const probabilities = await this.#tasks.run(signal, () => this.#call("classify", request, [signal]));
    return request.labels
      .map(({ name }, i) => ({ label: name as Label, probability: probabilities[i] }))
      .sort((a, b) => b.probability - a.probability);
  }

  async extract<Value>(
    text: string,
    jsonSchema: object,
    options?: Extracting,
  ): Promise<Result & { value: Value }> {
    const { signal, ...request } = extractRequest(text, jsonSchema, options);
    const result = await this.#tasks.run(signal, () => this.#call("extract", request, [signal]));
    return withValue(this.#result(result) as Result & { value: Value }, { jsonSchema });
  }

  complete(text: string, options?: Completing): Promise<Suggestion[]> {
    return complete(this.#backend, text, options);
  }

  async createSession(text: Prompt, given?: Opening & Templating & Constraining): Promise<Session> {
    const schema = {
      ...schemas.opening,
      ...(given?.overflow && { maxTokens: integer(0) }),
    } as Schema<Opening>;
    const { start, options, rules } = await this.#prepare<Opening>(text, given, schema);
    const { signal, seed = randomSeed(), store } = options;
    return RemoteSession.create(this.#backend, { ...start, store }, { seed, signal, wait: true, rules });
  }

  countTokens(prompt: Prompt, options?: Parameters<Model["countTokens"]>[1]): Promise<number> {
    return this.#prompts.count(prompt, options);
  }

  memoryBytes(): Promise<number> {
    return this.#backend.connection.call("memoryBytes", undefined);
  }

  /** For the calls that take a constraint. */
  async #prepare<Options extends Abortable, Given = unknown>(
    text: Prompt,
    given: (Options & Templating & Constraining) | undefined,
    schema: Schema<Options>,
  ): Promise<Call<Options, Given>> {
    const prepared = await this.#prompts.prepare<Options & Constraining>(text, given, {
      ...schema,
      ...constraining,
    } as Schema<Options & Constraining>);
    const { constraint, ...options } = prepared.options;
    if (constraint) refuseEndings(options);
    const { constraint: plain, isChat, thought } = prepared;
    if (plain && this.info.recording)
      throw new NextwordError(
        "unsupported",
        "A recording spells too few tokens for a constraint. Load the model itself.",
      );
    const { quoteFrom = "" } = (constraint ?? {}) as Partial<SchemaConstraint>;
    const isSlow = plain && quoteFrom.length > LONG_SOURCE;
    const compiled = isSlow ? await this.#compiler.compile(plain, options.signal) : plain;
    return {
      start: { prompt: prepared.prompt, thought, constraint: compiled },
      options: options as Options,
      rules: {
        constrained: constraint !== undefined,
        sampling: isChat ? chatDefaults(this.info.sampling, !!plain, !!thought) : {},
        maxTokens: defaultMaxTokens(!!thought),
      },
      finish: <Finished extends Result>(result: Finished) =>
        withValue(prepared.finish?.(result) ?? result, constraint) as Promise<Finished & ValueOf<Given>>,
      follow: prepared.follow,
    };
  }

  /** For the calls that end by themselves. A session's must not wait, since its owner may be waiting for it. */
  readonly #call: Connection["call"] = (method, args, signals, onEvent, hook) =>
    (hook ? this.#hookedQueue : this.#queue).run(signals?.[0], () =>
      this.#backend.connection.call(method, args, signals, onEvent, hook),
    );

  /** Gathers the `topLogprobs` of a call's steps as they arrive. Too many end the call, at once if `steps` foretells it. */
  #likelyLists(width = 0, steps = 0): { lists: Step["topLogprobs"][]; add(likely: WireLikely): void } {
    const { vocabSize, contextLength } = this.info;
    const check = (count: number): void =>
      checkListed(count, "topLogprobs or the text's length, or use stream()");
    check(Math.min(width, vocabSize) * Math.min(steps, contextLength));
    const lists: Step["topLogprobs"][] = [];
    const spelled: Spelled = new Map();
    let listed = 0;
    const add = (likely: WireLikely): void => {
      listed += likely.length;
      check(listed);
      lists.push(this.#backend.vocabulary.list(likely, spelled));
    };
    return { lists, add };
  }

  #result({ steps, finishReason, usage }: WireResult, seed?: number, lists?: Step["topLogprobs"][]): Result {
    return {
      ...this.#backend.vocabulary.scored(steps, seed, lists),
      finishReason,
      ...(seed !== undefined && { seed }),
      usage,
    };
  }
}
