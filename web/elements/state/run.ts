import type { Model, Session, Step, Trace } from "nextword";
import { wordsOf } from "../format.ts";
import { type Branch, commonLength, isCutOff, isScored, type Path, setAside } from "./branches.ts";
import { constraintOptions, constraintSource } from "./constraint.ts";
import { type Context, Experiment, pace, pause } from "./experiment.ts";
import { takesOver } from "./recording.ts";
import { carryOver, idsOf, type Script, type Spelling, scriptOf } from "./script.ts";
import { laterSeed, randomSeed, type Settings, samplingOptions, typedPart } from "./settings.ts";
import { identify, keyOf, Shelf, typedIn, type Writing } from "./shelf.ts";

export const DRAWS = 1000;
/** How many tokens a table lists at first, and how many more each time that the reader asks. */
export const ROWS = 8;
const MORE_ROWS = 24;
/** Tokens traced beyond the rows: for the draw's line, and for those that a penalty moves up. */
const SPARE_CANDIDATES = 56;
const TOKEN_MS = 110;

/** One text, written a token at a time, and the sampler's trace at one place in it. */
export class Run extends Experiment {
  /** Every change goes here at once, so that no restart loses a text. */
  readonly shelf: Shelf;
  /** This text's place on the shelf. */
  key = "";
  steps: Path = [];
  /** The place whose choice is shown: an index into `steps`, or their length for the next token. */
  cursor = 0;
  branches: Branch[] = [];
  trace?: Trace;
  /** The settings that `trace` was made with. A slider may be ahead of them. */
  traced: Readonly<Settings> = this.settings;
  /** How many tokens the tables list. */
  rows = ROWS;
  /** Where the reader has put the marker, in place of the seed's number. */
  draw?: number;
  /** How often each token came up in DRAWS draws. */
  counts?: Map<number, number>;
  onToken?: (step: Step) => void;
  /** Opens an earlier text with the model in use. The page can also bring back the text's own. */
  onReopen = (writing: Writing): void => {
    this.context.setup.change({ ...writing.settings, view: "steps" });
    if (keyOf(writing) !== this.key) void this.replay(scriptOf(writing, wordsOf));
  };

  /** What the text was written with. */
  #origin?: { model?: Model; prompt: string };
  /** The sampling options that drew a token. One that the reader picked has none. */
  readonly #drawnWith = new WeakMap<Step, string>();
  #shelved = false;
  #reopened?: Readonly<Settings>;
  #session?: Session;
  #promptLength = 0;
  #queue = Promise.resolve();
  #waiting?: AbortSignal;
  #inspected?: string;
  #seed = this.settings.seed;
  #wantedRows = ROWS;
  #playing?: symbol;
  #tallies = 0;

  constructor(context: Context, shelf = new Shelf()) {
    super(context);
    this.shelf = shelf;
    shelf.subscribe(() => {
      const kept = shelf.get(this.key);
      if (this.#shelved && !kept) return this.reset();
      this.#shelved = kept !== undefined;
      // Another tab, or a restored copy, may have added texts.
      if (kept) this.branches = setAside([...this.branches, kept.tokens, ...kept.branches], [], this.steps);
      this.notify();
    });
  }

  get playing(): boolean {
    return this.#playing !== undefined;
  }

  /** Whether the model is still reading the prompt. Meanwhile `trace` is that of the last prompt. */
  get reading(): boolean {
    return !this.#session;
  }

  /** The tokens before the cursor. */
  get before(): Path {
    return this.steps.slice(0, this.cursor);
  }

  /** The last place for the cursor: after the text, or on its last token if nothing can follow that. */
  get lastPlace(): number {
    const last = this.steps.at(-1);
    const eosIds = this.context.models.model?.info.eosIds ?? [];
    const closed =
      last && (eosIds.includes(last.id) || last.finishReason === "context-full" || isCutOff(this.steps));
    return this.steps.length - (closed ? 1 : 0);
  }

  /** Whether the text ends at the cursor, and the sampler would only end it again. */
  get ended(): boolean {
    const step = this.steps[this.cursor];
    return step !== undefined && this.cursor === this.lastPlace && step.id === this.trace?.chosen.id;
  }

  /** How many of the last tokens the present settings and seed would draw again. */
  get redrawable(): number {
    const options = JSON.stringify(samplingOptions(this.settings));
    return this.steps.length - 1 - this.steps.findLastIndex((step) => this.#drawnWith.get(step) !== options);
  }

  /** Back moves the selection, or at the end of the text takes back a token. */
  get canGoBack(): boolean {
    return this.steps.length > 0 && (this.cursor > 0 || this.lastPlace === 0);
  }

  /** The settings that the reader left this text with, if it was brought back from the shelf. */
  get former(): Readonly<Settings> | undefined {
    return this.#reopened && typedIn(this.#reopened) === typedIn(this.settings) ? this.#reopened : undefined;
  }

  /** Brings back an earlier text with its prompt, constraint and seed. The sliders stay where the reader has them. */
  reopen(writing: Writing): void {
    const { settings } = writing;
    this.#reopened = settings;
    this.onReopen({
      ...writing,
      settings: { ...this.settings, ...typedPart(settings), seed: settings.seed },
    });
  }

  async play(): Promise<void> {
    const turn = Symbol();
    this.#playing = turn;
    this.notify();
    const going = (): boolean => this.#playing === turn && !this.ended && !this.error;
    await this.attempt(async (_, signal) => {
      for (let count = 0; count < this.settings.maxTokens && going(); count++) {
        await Promise.all([this.#advance(), pause(pace(TOKEN_MS), signal)]);
      }
    });
    if (this.#playing === turn) this.pause();
  }

  pause(): void {
    this.#playing = undefined;
    this.notify();
  }

  /** Takes the sampler's choice, or else `token`. A change of course sets the old text aside. */
  step(token?: number): Promise<void> {
    this.pause();
    return this.#advance(token);
  }

  back(): Promise<void> {
    return this.#move(() => {
      if (this.cursor < this.lastPlace) return Math.max(0, this.cursor - 1);
      this.#follow(this.steps.slice(0, -1));
      return this.steps.length;
    });
  }

  select(cursor: number): Promise<void> {
    return this.#move(() => cursor);
  }

  switchTo(branch: Branch): Promise<void> {
    this.pause();
    return this.#visit(branch, branch.length);
  }

  startOver(): Promise<void> {
    this.context.setup.change({ seed: randomSeed() });
    return this.switchTo([]);
  }

  /** Rebuilds a text, and then its branches while the reader goes on. If `optional`, failure is no error. */
  replay({ tokens, cursor = Infinity, branches = [] }: Script, optional = false): Promise<void> {
    const read = (spelling: Spelling, signal: AbortSignal): Promise<Path> =>
      this.#score(spelling, signal).catch((error: unknown) => {
        if (!optional || signal.aborted) throw error;
        return [];
      });
    return this.#enqueue(async (session, signal) => {
      this.#follow(await read(tokens, signal));
      await this.#show(session, signal, cursor);
      void this.attempt(async () => {
        for (const branch of branches) {
          const steps = await read(branch, signal);
          this.branches = setAside([...this.branches, steps], [], this.steps);
          this.#keep();
        }
      });
    });
  }

  moveMarker(draw: number): void {
    this.draw = draw;
    this.#refresh();
  }

  listMore(): void {
    this.#wantedRows += MORE_ROWS;
    this.#refresh();
  }

  listFewer(): void {
    this.#wantedRows = ROWS;
    this.#refresh();
  }

  /** Draws many times at this place, with other random numbers on each call. */
  tally(): Promise<void> {
    this.pause();
    return this.#enqueue(async (session, signal) => {
      const seed = laterSeed(this.settings.seed, this.#tallies++);
      const options = { ...samplingOptions(this.settings), seed, draws: DRAWS };
      const { counts = [] } = await session.inspect(options);
      signal.throwIfAborted();
      this.counts = new Map(counts.map(({ id, count }) => [id, count]));
    });
  }

  protected override inputs(): unknown {
    return [this.settings.prompt, constraintSource(this.settings)];
  }

  protected override restart(): void {
    const { current, model } = this.context.models;
    const { script, draw } = this.#carried() ?? {};
    this.#origin = { model, prompt: this.settings.prompt };
    this.key = model ? keyOf({ model: identify(current), settings: this.settings }) : "";
    const kept = this.shelf.get(this.key);
    this.#shelved = kept !== undefined;
    this.#seed = this.settings.seed;
    this.steps = [];
    // Until the model has read it, and if it cannot, the text waits among the branches.
    this.branches = kept ? setAside(kept.branches, kept.tokens, []) : [];
    this.cursor = 0;
    this.#playing = this.#session = this.draw = this.counts = undefined;
    this.#queue = this.attempt(async (model, signal) => {
      const session = await this.#open(model, signal);
      if (signal.aborted) return session.dispose();
      signal.addEventListener("abort", () => session.dispose());
      this.#session = session;
      this.#promptLength = session.tokens.length;
      await this.#inspect(session, signal);
    });
    if (kept) void this.#visit(kept.tokens, kept.cursor);
    else if (script) void this.replay(script, true);
    if (draw !== undefined) void this.#enqueue(async () => this.moveMarker(draw));
  }

  async #open(model: Model, signal: AbortSignal): Promise<Session> {
    try {
      return await model.createSession(this.settings.prompt, { ...constraintOptions(this.settings), signal });
    } catch (error) {
      // The trace is that of an earlier prompt.
      if (!signal.aborted) this.trace = undefined;
      throw error;
    }
  }

  /** What goes on after a change of model. From a recording, the selection and the marker do too. */
  #carried(): { script?: Script; draw?: number } | undefined {
    const { model: from, prompt } = this.#origin ?? {};
    const { model: to } = this.context.models;
    if (!from || !to || from === to || prompt !== this.settings.prompt) return undefined;
    const writing = this.shelf.get(this.key);
    const script = writing && carryOver(writing, from, to);
    if (!takesOver(from, to)) return { script };
    const atEnd = this.cursor >= this.lastPlace && this.draw === undefined;
    return { script: script && { ...script, cursor: atEnd ? undefined : this.cursor }, draw: this.draw };
  }

  protected override adjust(): void {
    // A new seed means a new number, wherever the reader had left the marker.
    if (this.settings.seed !== this.#seed) this.draw = undefined;
    this.#seed = this.settings.seed;
    if (JSON.stringify(samplingOptions(this.settings)) === this.#inspected) return;
    this.counts = undefined;
    this.#refresh();
  }

  /** Inspects again. While a slider moves, at most one request waits. */
  #refresh(): void {
    if (this.#waiting === this.signal) return;
    this.#waiting = this.signal;
    void this.#enqueue((session, signal) => {
      this.#waiting = undefined;
      return this.#inspect(session, signal);
    });
  }

  /** Tasks run one at a time, so each finds the session at the cursor. */
  #enqueue(task: (session: Session, signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = this;
    this.#queue = this.#queue.then(() =>
      this.attempt(async () => {
        if (signal.aborted || !this.#session) return;
        this.error = undefined;
        await task(this.#session, signal).catch((error: unknown) => {
          if (!signal.aborted) throw error;
        });
      }),
    );
    return this.#queue;
  }

  #advance(token?: number): Promise<void> {
    return this.#enqueue(async (session, signal) => {
      if (this.ended && token === undefined) return;
      const choice = token === undefined ? this.#marker() : { token };
      const options = samplingOptions(this.settings);
      const step = await session.step({ ...options, ...choice });
      signal.throwIfAborted();
      if (this.steps[this.cursor]?.id !== step.id) {
        this.#follow([...this.before, step]);
      }
      const isDrawn = Object.keys(choice).length === 0;
      if (isDrawn) this.#drawnWith.set(this.steps[this.cursor], JSON.stringify(options));
      this.onToken?.(step);
      await this.#show(session, signal, this.cursor + 1);
    });
  }

  #move(place: () => number): Promise<void> {
    this.pause();
    return this.#enqueue((session, signal) => this.#show(session, signal, place()));
  }

  #visit(branch: Branch, cursor: number): Promise<void> {
    return this.#enqueue(async (session, signal) => {
      this.#follow(isScored(branch) ? branch : await this.#score(idsOf(branch), signal));
      await this.#show(session, signal, cursor);
    });
  }

  async #score(spelling: Spelling, signal: AbortSignal): Promise<Path> {
    const { model } = this.context.models;
    const scored =
      spelling.length > 0 ? await model?.score(this.settings.prompt, spelling, { signal }) : null;
    signal.throwIfAborted();
    return scored?.steps ?? [];
  }

  #keep(): void {
    const { context, settings, steps: tokens, cursor, branches, shelf } = this;
    if (tokens.length + branches.length === 0) return;
    shelf.keep({ model: identify(context.models.current), settings, tokens, cursor, branches });
  }

  #follow(path: Path): void {
    this.branches = setAside(this.branches, this.steps, path);
    this.steps = path;
  }

  async #show(session: Session, signal: AbortSignal, cursor: number): Promise<void> {
    this.cursor = Math.min(cursor, this.lastPlace);
    this.draw = this.counts = undefined;
    this.#keep();
    const wanted = this.before;
    const held = session.tokens.slice(this.#promptLength);
    const shared = commonLength(held, wanted);
    if (held.length > shared) await session.rewind(held.length - shared);
    if (wanted.length > shared) await session.append(idsOf(wanted.slice(shared)));
    await this.#inspect(session, signal);
  }

  async #inspect(session: Session, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { settings } = this;
    const rows = this.#wantedRows;
    const options = samplingOptions(settings);
    this.#inspected = JSON.stringify(options);
    const trace = await session.inspect({ ...options, ...this.#marker(), top: rows + SPARE_CANDIDATES });
    signal.throwIfAborted();
    this.trace = trace;
    this.traced = settings;
    this.rows = rows;
  }

  #marker(): { draw?: number } {
    return this.draw === undefined || this.settings.temperature === 0 ? {} : { draw: this.draw };
  }
}
