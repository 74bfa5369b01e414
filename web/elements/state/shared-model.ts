import { cache, type LoadOptions, load, type Model, type ModelSource, probe } from "nextword";
import { Store, toError } from "./store.ts";

type Progress = Parameters<NonNullable<LoadOptions["onProgress"]>>[0];

/** A model that could be loaded, with what is known of it beforehand. */
export interface Offer {
  source: ModelSource;
  name: string;
  bytes?: number;
}

const inUse = new Map<unknown, SharedModel>();

/** A model that every element with the same source shares. It is freed when the last one leaves. */
export class SharedModel extends Store {
  readonly source: ModelSource;
  readonly name: string;
  readonly isTable: boolean;
  bytes?: number;
  cached = false;
  model?: Model;
  progress?: Progress;
  error?: Error;
  #key: unknown;
  #users = 0;
  #loading?: AbortController;

  private constructor({ source, name, bytes }: Offer) {
    super();
    this.source = source;
    this.name = name;
    this.bytes = bytes;
    this.isTable = typeof source === "object" && "table" in source;
    this.#key = this.isTable ? JSON.stringify(source) : source;
  }

  static acquire(offer: Offer): SharedModel {
    const fresh = new SharedModel(offer);
    const shared = inUse.get(fresh.#key) ?? fresh;
    inUse.set(shared.#key, shared);
    shared.#users++;
    return shared;
  }

  /** Waits a moment before freeing, so that an element which only moves keeps its model. */
  release(): void {
    setTimeout(() => {
      if (--this.#users > 0) return;
      inUse.delete(this.#key);
      this.cancel();
      this.model?.dispose();
    });
  }

  get loading(): boolean {
    return this.#loading !== undefined;
  }

  /** Finds what loading would cost. It asks the server only if the size is not known. */
  async measure(): Promise<void> {
    try {
      if (this.bytes) {
        this.cached = (await cache.list()).some(({ source }) => source === this.source);
      } else {
        ({ downloadBytes: this.bytes, cached: this.cached } = await probe(this.source));
      }
    } catch {
      // The size stays unknown, and loading will say what is wrong.
    }
    this.notify();
  }

  async load(): Promise<void> {
    if (this.model || this.#loading) return;
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    this.error = this.progress = undefined;
    this.notify();
    try {
      const model = await load(this.source, { signal, onProgress: (now) => this.#advance(now) });
      if (signal.aborted) return model.dispose();
      this.model = model;
    } catch (thrown) {
      if (signal.aborted) return;
      this.error = toError(thrown);
    }
    this.#loading = undefined;
    this.notify();
  }

  cancel(): void {
    this.#loading?.abort();
    this.#loading = undefined;
    this.notify();
  }

  #advance(progress: Progress): void {
    this.progress = progress;
    this.notify();
  }
}
