/** The worker's side of a Model and its Sessions. Embind objects stay here; the caller knows them by handle. */
import type { Generation, Model, Session, Tokenizer } from "#core";
import type { StoringModel } from "../cache/prompt-store.ts";
import type {
  Call,
  WireBeam,
  WireBeamOptions,
  WireChance,
  WireGenerating,
  WireInspecting,
  WireLayer,
  WireLikely,
  WirePrompt,
  WireResult,
  WireStart,
  WireStep,
  WireText,
  WireTrace,
} from "../protocol.ts";
import type { SessionOptions } from "../types.ts";
import { Constraints } from "./constraints.ts";
import type { Core } from "./core.ts";
import { Handles } from "./handles.ts";
import { importOnDemand } from "./on-demand.ts";
import type { Scheduler } from "./scheduler.ts";
import { withSession } from "./sessions.ts";
import { encodeContinuation, encodePrompt } from "./text.ts";
import { unwrap } from "./unwrap.ts";

type On<Args = object> = { session: number } & Args;

/** A `processLogits` that takes longer is not waited for by other calls. */
const QUICK_HOOK_MS = 2;

export class ModelService {
  readonly #core: Core;
  readonly #model: Model;
  readonly #tokenizer: Tokenizer;
  readonly #scheduler: Scheduler;
  readonly #constraints: Constraints;
  readonly #storing: StoringModel;
  readonly #sessions = new Handles<Session>();
  readonly #streams = new Handles<Generation>();
  /** The sessions whose last `processLogits` was quick. */
  readonly #quick = new WeakSet<Session>();

  constructor(core: Core, model: Model, scheduler: Scheduler, storing: StoringModel) {
    this.#storing = storing;
    this.#core = core;
    this.#model = model;
    this.#tokenizer = model.tokenizer();
    this.#scheduler = scheduler;
    this.#constraints = new Constraints(model);
  }

  /** The steps' `topLogprobs` go ahead as events, so that neither thread has to handle them all at once. */
  generate(
    { options, ...start }: WireStart & { options: WireGenerating },
    call: Call<WireLikely>,
  ): Promise<WireResult> {
    return this.#withSession(start, (session) =>
      this.#scheduler.run(
        this.#start(session, options),
        {
          signal: call.signal,
          hurry: call.process ? undefined : (job) => this.#scheduler.hurry(job),
          advance: call.process && ((job) => this.#advance(job, session, call)),
        },
        (generation, steps: WireStep[]) => ({ steps, ...generation.outcome() }),
        ({ topLogprobs }) => options.topLogprobs && call.emit(topLogprobs.splice(0)),
      ),
    );
  }

  async score(
    { prompt, text, topLogprobs }: { prompt: WirePrompt; text: WireText; topLogprobs?: number },
    call: Call<WireLikely>,
  ): Promise<WireStep[]> {
    const options = { forced: encodeContinuation(this.#tokenizer, text), ignoreEos: true, topLogprobs };
    return (await this.generate({ prompt, options }, call)).steps;
  }

  beamSearch(
    { options, watched, ...start }: WireStart & { options: WireBeamOptions; watched: boolean },
    call: Call<WireBeam[]>,
  ): Promise<(WireResult & { score: number })[]> {
    return this.#withSession(start, async (session) => {
      await this.#core.loadSearches();
      const search = this.#model.beamSearch(session, options);
      const results = await this.#scheduler.run(
        search,
        call,
        (run) => run.results(),
        watched ? call.emit : undefined,
      );
      const usage = {
        promptTokens: session.size(),
        cachedTokens: session.reusedTokens(),
        guessed: 0,
        accepted: 0,
      };
      return results.map((result) => ({ ...result, usage: { ...usage, newTokens: result.steps.length } }));
    });
  }

  choose(
    { prompt, choices }: { prompt: WirePrompt; choices: readonly string[] },
    call: Call,
  ): Promise<WireChance[]> {
    const tokens = choices.map((choice) => encodeContinuation(this.#tokenizer, choice));
    return this.#withSession({ prompt }, (session) =>
      this.#scheduler.run(this.#model.choose(session, tokens), call, (job) => unwrap(job.results())),
    );
  }

  /** A session that only serves a stream need not wait: its first pass can take guesses along. */
  async createSession(
    args: On<WireStart & SessionOptions & { wait: boolean }>,
    call: Call,
  ): Promise<{ tokens: ArrayLike<number>; storedKey?: string | undefined }> {
    const tokens = encodePrompt(this.#tokenizer, args.prompt);
    this.#sessions.set(args.session, unwrap(this.#model.createSession(tokens)));
    await this.#constrain(() => this.#sessions.get(args.session), args);
    if (args.store) return { tokens, storedKey: await this.#readAndStore(args, tokens, call) };
    if (args.wait) await this.#ready(args.session, call);
    return { tokens };
  }

  fork({ session, parent }: On<{ parent: number }>): void {
    this.#sessions.set(session, this.#sessions.get(parent).fork() as Session);
  }

  releaseSession({ session }: On): void {
    this.#sessions.release(session, (released) => released.keepPrefix());
  }

  async logits({ session }: On, call: Call): Promise<Float32Array> {
    return (await this.#ready(session, call)).logits();
  }

  async inspect({ session, options }: On<{ options: WireInspecting }>, call: Call): Promise<WireTrace> {
    const ready = await this.#ready(session, call);
    return unwrap(this.#model.inspect(ready, options, options, await this.#processed(ready, call)));
  }

  internals(
    { session, position, top }: On<{ position: number; top: number }>,
    call: Call,
  ): Promise<WireLayer[]> {
    const probe = this.#model.internals(this.#sessions.get(session), position, top);
    return this.#scheduler.run(probe, call, (_, [layers]: WireLayer[][]) => layers);
  }

  async append({ session, text }: On<{ text: WireText }>, call: Call): Promise<ArrayLike<number>> {
    const tokens = encodeContinuation(this.#tokenizer, text);
    unwrap(this.#sessions.get(session).append(tokens));
    await this.#ready(session, call);
    return tokens;
  }

  truncate({ session, length }: On<{ length: number }>): void {
    this.#sessions.get(session).truncate(length);
  }

  async step({ session, options }: On<{ options: WireGenerating }>, call: Call): Promise<WireStep> {
    const generation = unwrap(this.#model.generate(this.#sessions.get(session), options));
    try {
      return (await this.#stepAhead(generation, this.#sessions.get(session), call))[0];
    } finally {
      generation.delete();
    }
  }

  /** The first call starts the stream. With `several`, the session may get ahead of what its caller has read. */
  async nextSteps(
    args: On<{ stream: number; several: boolean; options?: WireGenerating }>,
    call: Call,
  ): Promise<WireStep[]> {
    const session = this.#sessions.get(args.session);
    if (args.options) this.#streams.set(args.stream, unwrap(this.#start(session, args.options)));
    const generation = this.#streams.get(args.stream);
    // A stream that cannot start has no step to say why, so a full context is left to fail.
    if (generation.done() && generation.outcome().finishReason !== "context-full") return [];
    const steps = await this.#stepAhead(generation, session, call, args.several);
    return steps.map((step) => (step.finishReason ? { ...step, usage: generation.outcome().usage } : step));
  }

  releaseStream({ stream }: { stream: number }): void {
    this.#streams.release(stream);
  }

  /** Not for a single step, which could not learn from its wrong guesses. */
  #start(session: Session, { speculate = "lookup", ...options }: WireGenerating): Generation | Error {
    return this.#model.generate(session, { ...options, speculate });
  }

  /** Starts on the next logits while the caller is busy with this step. */
  async #stepAhead(
    generation: Generation,
    session: Session,
    call: Call,
    several = false,
  ): Promise<WireStep[]> {
    await this.#scheduler.until(() => generation.prepare(), call.signal);
    const step = unwrap(call.process ? await this.#advance(generation, session, call) : generation.advance());
    // So the first step is sent at once, and streams that take turns go on sharing passes.
    const hurry = several && !call.process && this.#scheduler.steppedLast(session);
    const steps = [step, ...(hurry ? this.#scheduler.hurry(generation) : [])];
    if (!steps.at(-1)?.finishReason) unwrap(generation.prepare());
    call.afterReply = (): void => this.#scheduler.goOn(session);
    return steps;
  }

  async #advance(generation: Generation, session: Session, call: Call): Promise<WireStep | Error> {
    return generation.advanceWith(await this.#processed(session, call));
  }

  /** The session's logits after the caller's `processLogits`. The core takes an empty list for no hook. */
  async #processed(session: Session, { process }: Call): Promise<ArrayLike<number>> {
    if (!process) return [];
    const answer = process(session.logits(), session.tokens());
    if (this.#quick.delete(session)) this.#scheduler.expect(answer);
    const { logits, milliseconds } = await answer;
    if (milliseconds <= QUICK_HOOK_MS) this.#quick.add(session);
    return logits;
  }

  async #readAndStore(
    { session, store }: On<SessionOptions>,
    tokens: ArrayLike<number>,
    call: Call,
  ): Promise<string | undefined> {
    const { readAndStore } = await importOnDemand("cache");
    return readAndStore({
      model: this.#storing,
      name: typeof store === "string" ? store : undefined,
      tokens,
      text: unwrap(this.#tokenizer.decode(tokens, this.#model.facts().vocabSize)),
      session: () => {
        call.signal.throwIfAborted();
        return this.#sessions.get(session);
      },
      read: () => this.#ready(session, call),
      signal: call.signal,
    });
  }

  async #ready(handle: number, { signal }: Call): Promise<Session> {
    const session = this.#sessions.get(handle);
    await this.#scheduler.until(() => session.request(), signal);
    return session;
  }

  /** The session is asked for late, since its caller may release it while the compiler loads. */
  async #constrain(session: () => Session, { thought, constraint }: WireStart): Promise<void> {
    if (thought) session().think(thought.open, thought.close, thought.opened);
    if (constraint)
      await this.#constraints.with(constraint, (compiled) => unwrap(session().constrain(compiled)));
  }

  #withSession<Result>(start: WireStart, use: (session: Session) => Promise<Result>): Promise<Result> {
    return withSession(this.#model, encodePrompt(this.#tokenizer, start.prompt), async (session) => {
      await this.#constrain(() => session, start);
      return use(session);
    });
  }
}
