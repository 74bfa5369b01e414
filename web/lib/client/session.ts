import { abortable, type Signals } from "../../shared/abortable.ts";
import { invalid, NextwordError } from "../errors.ts";
import type { WireGenerating, WireStart, WireStep } from "../protocol.ts";
import type {
  Abortable,
  Generating,
  Inspecting,
  Layer,
  Probing,
  Processing,
  Sampling,
  Session,
  SessionOptions,
  Step,
  Stepping,
  Token,
  Trace,
} from "../types.ts";
import { bindMembers } from "./bind-members.ts";
import { checkOptions, integer } from "./checks.ts";
import type { Connection } from "./connection.ts";
import { refuseEndings } from "./constraints.ts";
import { usedSeed, withSampling } from "./defaults.ts";
import * as schemas from "./schemas.ts";
import type { Vocabulary } from "./vocabulary.ts";

export interface Backend {
  connection: Connection;
  vocabulary: Vocabulary;
}

/** What a session's prompt has settled for all its calls, and for its forks. */
export interface Rules {
  constrained: boolean;
  /** For a call that sets no sampling option. */
  sampling: Sampling;
  /** For a call that sets no limit. */
  maxTokens: number;
}

/** Steps with longer lists of likely tokens travel alone, or a burst of them would hold up the caller's thread. */
const MAX_LISTED_IN_BURST = 100;

/** Frees the sessions that their owners dropped without dispose(). */
const forgotten = /* @__PURE__ */ new FinalizationRegistry<{ connection: Connection; session: number }>(
  ({ connection, session }) => connection.tell("releaseSession", { session }),
);

export class RemoteSession implements Session {
  readonly seed: number;
  declare storedKey?: string;
  readonly #backend: Backend;
  readonly #handle: number;
  readonly #rules: Rules;
  readonly #disposal = new AbortController();
  readonly #streams = new Set<number>();
  /** Nobody else sees such a session, so it may get ahead of the steps that have been read. */
  #onlyStreams = false;
  #tokens: readonly Token[] = [];
  #queue: Promise<unknown> = Promise.resolve();

  static async create(
    backend: Backend,
    start: WireStart & SessionOptions,
    {
      seed,
      signal,
      wait,
      rules,
    }: { seed: number; signal: AbortSignal | undefined; wait: boolean; rules: Rules },
  ): Promise<RemoteSession> {
    const created = new RemoteSession(backend, seed, rules);
    try {
      const { tokens, storedKey } = await backend.connection.call(
        "createSession",
        { session: created.#handle, ...start, wait },
        [signal],
      );
      created.#onlyStreams = !wait;
      created.#tokens = backend.vocabulary.tokens(tokens);
      if (storedKey) created.storedKey = storedKey;
      return created;
    } catch (error) {
      created.dispose();
      throw error;
    }
  }

  private constructor(backend: Backend, seed: number, rules: Rules) {
    this.#rules = rules;
    this.seed = seed;
    this.#backend = backend;
    this.#handle = backend.connection.newId();
    forgotten.register(this, { connection: backend.connection, session: this.#handle }, this);
    bindMembers(this);
  }

  get tokens(): readonly Token[] {
    return this.#tokens;
  }

  logits(): Promise<Float32Array> {
    return this.#inTurn((session, signals) => this.#backend.connection.call("logits", { session }, signals));
  }

  async inspect(given?: Sampling & Processing & Inspecting): Promise<Trace> {
    const { connection, vocabulary } = this.#backend;
    const { processLogits, ...rest } = checkOptions(given, { ...schemas.inspecting, ...schemas.processing });
    const options = this.#withDefaults(rest);
    schemas.checkTraceSize(options, vocabulary.size);
    const trace = await this.#inTurn((session, signals) =>
      connection.call("inspect", { session, options }, signals, undefined, processLogits),
    );
    return vocabulary.trace(trace, options.seed);
  }

  async internals(given?: Probing): Promise<{ layers: Layer[] }> {
    const { connection, vocabulary } = this.#backend;
    const { signal, position, top = 10 } = checkOptions(given, schemas.probing);
    const layers = await this.#inTurn(
      (session, signals) =>
        connection.call(
          "internals",
          { session, position: position ?? this.#tokens.length - 1, top },
          signals,
        ),
      signal,
    );
    return { layers: layers.map((layer) => vocabulary.layer(layer)) };
  }

  async step(given?: Stepping): Promise<Step> {
    const { token, processLogits, ...rest } = checkOptions(given, schemas.stepping);
    if (token !== undefined && rest.draw !== undefined) throw invalid("Give either draw or token, not both.");
    const options = { ...this.#withDefaults(rest), ...(token !== undefined && { forced: [token] }) };
    const seed = token === undefined && rest.draw === undefined ? usedSeed(options) : undefined;
    const hook = token === undefined ? processLogits : undefined;
    return this.#inTurn(async (session, signals) =>
      this.#take(
        await this.#backend.connection.call("step", { session, options }, signals, undefined, hook),
        seed,
      ),
    );
  }

  async *stream(given?: Generating): AsyncGenerator<Step> {
    const { connection } = this.#backend;
    const { signal, processLogits, ...rest } = checkOptions(given, schemas.generating);
    if (this.#rules.constrained) refuseEndings(rest);
    const options: WireGenerating = { maxTokens: this.#rules.maxTokens, ...this.#withDefaults(rest) };
    const several = this.#onlyStreams && (options.topLogprobs ?? 0) <= MAX_LISTED_IN_BURST;
    const stream = connection.newId();
    this.#streams.add(stream);
    try {
      for (let first = true; ; first = false) {
        const steps = await this.#inTurn(async (session, signals) => {
          const next = await connection.call(
            "nextSteps",
            { session, stream, several, ...(first && { options }) },
            signals,
            undefined,
            processLogits,
          );
          return next.map((step) => this.#take(step, usedSeed(options)));
        }, signal);
        const last = steps.length === 0 || steps.at(-1)?.finishReason !== undefined;
        for (const step of steps) {
          signal?.throwIfAborted();
          connection.throwIfClosed();
          yield step;
        }
        if (last) return;
      }
    } finally {
      if (this.#streams.delete(stream)) connection.tell("releaseStream", { stream });
    }
  }

  async append(input: string | readonly number[], options?: Abortable): Promise<void> {
    const { connection, vocabulary } = this.#backend;
    const { signal } = checkOptions(options, schemas.abortable);
    const text = schemas.checkedText(input, "input");
    await this.#inTurn(async (session, signals) => {
      const ids = await connection.call("append", { session, text }, signals);
      this.#tokens = this.#tokens.concat(vocabulary.tokens(ids));
    }, signal);
  }

  async rewind(count = 1): Promise<void> {
    integer(0)(count, "count");
    await this.#inTurn(async (session, signals) => {
      const length = this.#tokens.length - count;
      if (length < 1)
        throw invalid(
          `count is ${count}, but the session has ${this.#tokens.length} tokens and must keep one.`,
        );
      await this.#backend.connection.call("truncate", { session, length }, signals);
      this.#tokens = this.#tokens.slice(0, length);
    });
  }

  async fork(options?: { seed?: number }): Promise<Session> {
    const { seed = this.seed } = checkOptions(options, schemas.seeded);
    return this.#inTurn(async (parent) => {
      const fork = new RemoteSession(this.#backend, seed, this.#rules);
      await this.#backend.connection.call("fork", { session: fork.#handle, parent });
      fork.#tokens = this.#tokens;
      return fork;
    });
  }

  dispose(): void {
    const { connection } = this.#backend;
    this.#disposal.abort(new NextwordError("disposed", "The session has been disposed of."));
    for (const stream of this.#streams) connection.tell("releaseStream", { stream });
    this.#streams.clear();
    connection.tell("releaseSession", { session: this.#handle });
    forgotten.unregister(this);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #withDefaults<Options extends Sampling>(options: Options): Options & { seed: number } {
    return { seed: this.seed, ...withSampling(options, this.#rules.sampling) };
  }

  #take(step: WireStep, seed: number | undefined): Step {
    this.#tokens = [...this.#tokens, this.#backend.vocabulary.token(step.id)];
    return this.#backend.vocabulary.step(step, seed);
  }

  /** Runs `work` after the calls before it. If it fails, the worker drops whatever it had added. */
  #inTurn<T>(work: (session: number, signals: Signals) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const signals = [signal, this.#disposal.signal];
    const earlier = this.#queue;
    const result = abortable(earlier, signals).then(() =>
      work(this.#handle, signals).catch((error: unknown) => {
        this.#backend.connection.tell("truncate", { session: this.#handle, length: this.#tokens.length });
        throw error;
      }),
    );
    this.#queue = Promise.allSettled([earlier, result]).then(() => undefined);
    return result;
  }
}
