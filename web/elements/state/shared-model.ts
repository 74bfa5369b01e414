import { type LoadOptions, load, type Model, type ModelSource, probe } from "nextword";
import { identityOf, savedModels } from "./saved-models.ts";
import { fileError, Store, toError } from "./store.ts";

type Progress = Parameters<NonNullable<LoadOptions["onProgress"]>>[0];

/** A model that could be loaded, with what is known of it beforehand. */
export interface Offer {
  source: ModelSource;
  /** The page's own model, to use in place of `source`. It is never disposed of here, nor loaded again. */
  lent?: Model | Promise<Model>;
  name: string;
  /** Whether the name is only taken from the address, and should give way to the model's own. */
  nameIsGuess?: boolean;
  bytes?: number;
  /** What it is, if it is only meant to serve until a better model has loaded. */
  role?: "recording" | "starter";
}

/** A recording is small and gets made anew under one name, so the browser's own cache suits it better. */
const RECORDING_OPTIONS: LoadOptions = { cache: false, threads: 1 };

export function isModel(value: unknown): value is Model {
  return "complete" in Object(value) && "info" in Object(value);
}

const inUse = new Map<unknown, SharedModel>();

/** A model that every element with the same source shares. It is freed when the last one leaves. */
export class SharedModel extends Store {
  readonly source: ModelSource;
  readonly lent: Offer["lent"];
  name: string;
  readonly nameIsGuess?: boolean;
  readonly isTable: boolean;
  role: Offer["role"];
  bytes?: number;
  model?: Model;
  progress?: Progress;
  error?: Error;
  /** Whether `model` has failed for good. It stays until it is loaded again, so that views keep what they show. */
  stopped = false;
  #key: unknown;
  #users = 0;
  #loading?: AbortController;
  #ended = Promise.resolve();
  #probed?: Promise<void>;
  #unfollow?: () => void;

  private constructor({ source, lent, name, nameIsGuess, bytes, role }: Offer) {
    super();
    this.source = source;
    this.lent = lent;
    this.name = name;
    this.nameIsGuess = nameIsGuess;
    this.bytes = bytes;
    this.role = role;
    this.isTable = typeof source === "object" && "table" in source;
    this.#key = lent ?? (this.isTable ? JSON.stringify(source) : source);
    if (isModel(lent)) this.#take(lent);
  }

  static acquire(offer: Offer): SharedModel {
    const fresh = new SharedModel(offer);
    const shared = inUse.get(fresh.#key) ?? fresh;
    inUse.set(shared.#key, shared);
    shared.bytes ??= offer.bytes;
    shared.#users++;
    shared.#unfollow ??= shared.#followCache();
    if (shared.lent && !shared.model) void shared.load();
    return shared;
  }

  /** Waits a moment before freeing, so that an element which only moves keeps its model. */
  release(): void {
    setTimeout(() => {
      if (--this.#users > 0) return;
      inUse.delete(this.#key);
      this.#unfollow?.();
      this.cancel();
      if (!this.lent) this.model?.dispose();
    });
  }

  get loading(): boolean {
    return this.#loading !== undefined;
  }

  /** `error` as a reader should see it, beside the name of another model that is in use. */
  get complaint(): Error | undefined {
    return this.error && (this.isTable ? this.error : fileError(this.name, this.error));
  }

  /** Whether the next load needs no network. It is false until something has measured a model. */
  get cached(): boolean {
    return savedModels.has(this.source);
  }

  /** Whether it was downloaded, and storage would not take it. */
  get couldNotBeSaved(): boolean {
    return this.#usesCache && this.model?.info.cached === false && !this.cached;
  }

  get isRecording(): boolean {
    return this.model ? this.model.info.recording !== undefined : this.role === "recording";
  }

  /** Finds what loading would cost. It asks the server only if the size is not known, and only once. */
  async measure(): Promise<void> {
    try {
      await savedModels.refresh();
      if (!this.bytes && !this.cached && !this.lent) {
        this.#probed ??= probe(this.source).then(({ downloadBytes }) => {
          this.bytes ??= downloadBytes;
        });
        await this.#probed;
      }
    } catch {
      // The size stays unknown, and loading will say what is wrong.
    }
    this.notify();
  }

  /** Resolves once loading has ended in any way, whoever began it. */
  load(): Promise<void> {
    if ((!this.model || this.stopped) && !this.#loading) this.#ended = this.#load();
    return this.#ended;
  }

  /** Call it after an error. Its code does not tell whether the model outlived it, but any further call does. */
  async checkRunning(): Promise<void> {
    const { model } = this;
    await model?.memoryBytes().catch(() => {
      if (model !== this.model) return;
      this.stopped = true;
      this.notify();
    });
  }

  cancel(): void {
    this.#loading?.abort();
    this.#loading = undefined;
    this.notify();
  }

  get #usesCache(): boolean {
    return this.role !== "recording" && identityOf(this.source) !== undefined;
  }

  #followCache(): () => void {
    let shown = this.cached;
    return savedModels.subscribe(() => {
      if (this.cached === shown) return;
      shown = this.cached;
      this.notify();
    });
  }

  async #load(): Promise<void> {
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    this.error = this.progress = undefined;
    this.notify();
    try {
      const model = await (this.lent ??
        load(this.source, {
          ...(this.role === "recording" && RECORDING_OPTIONS),
          signal,
          onProgress: (now) => this.#advance(now),
        }));
      if (signal.aborted) return this.lent ? undefined : model.dispose();
      if (!isModel(model)) throw new TypeError("The promise in `model` did not give a model.");
      if (!this.lent) this.model?.dispose();
      this.#take(model);
    } catch (thrown) {
      if (signal.aborted) return;
      this.error = toError(thrown);
    } finally {
      if (this.#usesCache) void savedModels.changed();
    }
    this.#loading = undefined;
    this.notify();
  }

  #take(model: Model): void {
    this.model = model;
    this.stopped = false;
    if (this.nameIsGuess && model.info.name) this.name = model.info.name;
  }

  #advance(progress: Progress): void {
    if (!this.progress && progress.phase === "download" && this.#usesCache) void savedModels.changed();
    this.progress = progress;
    this.bytes ||= progress.total;
    this.notify();
  }
}
