import { renderChat } from "../chat/render.ts";
import { invalid } from "../errors.ts";
import type { WirePrompt, WireResult } from "../protocol.ts";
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
import { checkOptions, isRecord } from "./checks.ts";
import type { Connection } from "./connection.ts";
import { DEFAULT_MAX_TOKENS, randomSeed, usedSeed } from "./defaults.ts";
import * as schemas from "./schemas.ts";
import { type Backend, RemoteSession } from "./session.ts";
import { RemoteTokenizer } from "./tokenizer.ts";
import { Vocabulary } from "./vocabulary.ts";

export class RemoteModel extends RemoteTokenizer implements Model {
  readonly info: ModelInfo;
  readonly #backend: Backend;
  readonly #chatTemplate: LoadedModel["chatTemplate"];

  constructor(connection: Connection, loaded: LoadedModel) {
    const backend = { connection, vocabulary: new Vocabulary(loaded.vocabulary) };
    super(backend);
    this.info = loaded.info;
    this.#backend = backend;
    this.#chatTemplate = loaded.chatTemplate;
  }

  async generate(given: Prompt, options?: Generating & Templating): Promise<Result> {
    const { signal, templateVariables, ...rest } = checkOptions(options, {
      ...schemas.generating,
      ...schemas.templating,
    });
    const settings = { seed: randomSeed(), maxTokens: DEFAULT_MAX_TOKENS, ...rest };
    const prompt = await this.#prompt(given, templateVariables);
    const result = await this.#backend.connection.call("generate", { prompt, options: settings }, [signal]);
    return this.#result(result, usedSeed(settings));
  }

  async *stream(given: Prompt, options?: Generating & Templating): AsyncGenerator<Step> {
    const { templateVariables, ...rest } = checkOptions(options, {
      ...schemas.generating,
      ...schemas.templating,
    });
    const prompt = await this.#prompt(given, templateVariables);
    const session = await RemoteSession.create(this.#backend, prompt, {
      seed: randomSeed(),
      signal: rest.signal,
      wait: false,
    });
    try {
      yield* session.stream(rest);
    } finally {
      session.dispose();
    }
  }

  async beamSearch(
    given: Prompt,
    options?: BeamOptions & Templating,
  ): Promise<(Result & { score: number })[]> {
    const { connection, vocabulary } = this.#backend;
    const schema = { ...schemas.beamSearching, ...schemas.templating };
    const { signal, templateVariables, onStep, ...rest } = checkOptions(options, schema);
    const prompt = await this.#prompt(given, templateVariables);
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
    given: Prompt,
    continuation: string | readonly number[],
    options?: Abortable & Templating,
  ): Promise<Scored> {
    const { connection, vocabulary } = this.#backend;
    const { signal, templateVariables } = checkOptions(options, {
      ...schemas.abortable,
      ...schemas.templating,
    });
    const text = schemas.checkedText(continuation, "continuation");
    const prompt = await this.#prompt(given, templateVariables);
    return vocabulary.scored(await connection.call("score", { prompt, text }, [signal]));
  }

  async complete(text: string, options?: Completing): Promise<Scored[]> {
    const { connection, vocabulary } = this.#backend;
    const { signal, ...rest } = checkOptions(options, schemas.completing);
    schemas.text(text, "text");
    const suggestions = await connection.call("complete", { text, options: rest }, [signal]);
    return suggestions.map(({ steps, logprob }) => ({ ...vocabulary.scored(steps), logprob }));
  }

  async createSession(given: Prompt, options?: Abortable & Templating & { seed?: number }): Promise<Session> {
    const schema = { ...schemas.abortable, ...schemas.templating, ...schemas.seeded };
    const { signal, templateVariables, seed = randomSeed() } = checkOptions(options, schema);
    const prompt = await this.#prompt(given, templateVariables);
    return RemoteSession.create(this.#backend, prompt, { seed, signal, wait: true });
  }

  memoryBytes(): Promise<number> {
    return this.#backend.connection.call("memoryBytes", undefined);
  }

  async #prompt(prompt: Prompt, variables: Record<string, unknown> | undefined): Promise<WirePrompt> {
    this.#backend.connection.throwIfClosed();
    if (Array.isArray(prompt) && isRecord(prompt[0]))
      return renderChat(this.#chatTemplate, prompt, variables);
    if (variables) throw invalid("templateVariables applies only to a prompt that is a list of messages.");
    return schemas.checkedText(prompt, "prompt");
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
