import type { WireResult } from "../protocol.ts";
import type {
  Abortable,
  BeamOptions,
  Completing,
  Generating,
  Model,
  ModelInfo,
  Prompt,
  Result,
  Scored,
  Session,
  Step,
  Templating,
} from "../types.ts";
import type { LoadedModel } from "../worker/services.ts";
import { complete } from "./completion.ts";
import type { Connection } from "./connection.ts";
import { DEFAULT_MAX_TOKENS, randomSeed, usedSeed } from "./defaults.ts";
import { Prompts } from "./prompts.ts";
import * as schemas from "./schemas.ts";
import { type Backend, RemoteSession } from "./session.ts";
import { RemoteTokenizer } from "./tokenizer.ts";
import { Vocabulary } from "./vocabulary.ts";

export class RemoteModel extends RemoteTokenizer implements Model {
  readonly info: ModelInfo;
  readonly #backend: Backend;
  readonly #prompts: Prompts;

  constructor(connection: Connection, loaded: LoadedModel) {
    const backend = { connection, vocabulary: new Vocabulary(loaded.vocabulary) };
    super(backend);
    this.info = loaded.info;
    this.#backend = backend;
    this.#prompts = new Prompts(connection);
  }

  async generate(text: Prompt, given?: Generating & Templating): Promise<Result> {
    const { prompt, options } = await this.#prompts.prepare<Generating>(text, given, schemas.generating);
    const { signal, ...rest } = options;
    const settings = { seed: randomSeed(), maxTokens: DEFAULT_MAX_TOKENS, ...rest };
    const result = await this.#backend.connection.call("generate", { prompt, options: settings }, [signal]);
    return this.#result(result, usedSeed(settings));
  }

  async *stream(text: Prompt, given?: Generating & Templating): AsyncGenerator<Step> {
    const { prompt, options } = await this.#prompts.prepare<Generating>(text, given, schemas.generating);
    const session = await RemoteSession.create(this.#backend, prompt, {
      seed: randomSeed(),
      signal: options.signal,
      wait: false,
    });
    try {
      yield* session.stream(options);
    } finally {
      session.dispose();
    }
  }

  async beamSearch(text: Prompt, given?: BeamOptions & Templating): Promise<(Result & { score: number })[]> {
    const { connection, vocabulary } = this.#backend;
    const { prompt, options } = await this.#prompts.prepare<BeamOptions>(text, given, schemas.beamSearching);
    const { signal, onStep, ...rest } = options;
    const args = {
      prompt,
      options: { maxTokens: DEFAULT_MAX_TOKENS, ...rest },
      watched: onStep !== undefined,
    };
    const results = await connection.call("beamSearch", args, [signal], (beams) =>
      onStep?.(beams.map((beam) => ({ ...beam, token: vocabulary.token(beam.token) }))),
    );
    return results.map((result) => ({ ...this.#result(result), score: result.score }));
  }

  async score(
    start: Prompt,
    continuation: string | readonly number[],
    given?: Abortable & Templating,
  ): Promise<Scored> {
    const { connection, vocabulary } = this.#backend;
    const text = schemas.checkedText(continuation, "continuation");
    const { prompt, options } = await this.#prompts.prepare<Abortable>(start, given, schemas.abortable);
    return vocabulary.scored(await connection.call("score", { prompt, text }, [options.signal]));
  }

  complete(text: string, options?: Completing): Promise<Scored[]> {
    return complete(this.#backend, text, options);
  }

  async createSession(text: Prompt, given?: Abortable & Templating & { seed?: number }): Promise<Session> {
    const schema = { ...schemas.abortable, ...schemas.seeded };
    const { prompt, options } = await this.#prompts.prepare<Abortable & { seed?: number }>(
      text,
      given,
      schema,
    );
    const { signal, seed = randomSeed() } = options;
    return RemoteSession.create(this.#backend, prompt, { seed, signal, wait: true });
  }

  countTokens(prompt: Prompt, options?: Parameters<Model["countTokens"]>[1]): Promise<number> {
    return this.#prompts.count(prompt, options);
  }

  memoryBytes(): Promise<number> {
    return this.#backend.connection.call("memoryBytes", undefined);
  }

  #result({ steps, finishReason, usage }: WireResult, seed?: number): Result {
    return {
      ...this.#backend.vocabulary.scored(steps, seed),
      finishReason,
      ...(seed !== undefined && { seed }),
      usage,
    };
  }
}
