import { cache, type ModelSource } from "nextword";
import { Store } from "./store.ts";

export type SavedEntry = Awaited<ReturnType<typeof cache.list>>[number];
export type Unfinished = Awaited<ReturnType<typeof cache.unfinished>>[number];

/** Where the cache would keep a source. One that is no source at all has no place, and loading will say why. */
export function identityOf(source: ModelSource): ReturnType<typeof cache.identify> {
  try {
    return typeof source === "string" ? cache.identify(source) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether loading a source uses this key. The cache also holds tokenizers, and checkpoints in other types. */
export function isKeyOf(key: string, source: ModelSource): boolean {
  return key === identityOf(source)?.key;
}

/** What the library's cache holds. Everything that says "saved" asks this, and it follows other tabs. */
class SavedModels extends Store {
  entries: SavedEntry[] = [];
  unfinished: Unfinished[] = [];
  #channel?: BroadcastChannel;
  #reading?: Promise<void>;
  #waiting = false;

  has(source: ModelSource): boolean {
    return this.entries.some(({ key }) => isKeyOf(key, source));
  }

  /** Reads the cache, and from then on keeps up with it. It never rejects. */
  refresh(): Promise<void> {
    this.#reading ??= this.#follow();
    if (this.#waiting) return this.#reading;
    // A reading that is under way may have missed the change, so another comes after it.
    this.#waiting = true;
    this.#reading = this.#reading.then(() => this.#read());
    return this.#reading;
  }

  /** Call it after changing the cache. */
  async changed(): Promise<void> {
    this.#tabs?.postMessage(undefined);
    if (this.#reading) await this.refresh();
  }

  async delete(keys: readonly string[]): Promise<void> {
    try {
      for (const key of keys) await cache.delete(key);
    } finally {
      await this.changed();
    }
  }

  /** An open channel would keep Node from ending. */
  get #tabs(): BroadcastChannel | undefined {
    this.#channel ??= globalThis.document && new BroadcastChannel("nextword-saved-models");
    return this.#channel;
  }

  async #follow(): Promise<void> {
    const refresh = (): unknown => this.refresh();
    this.#tabs?.addEventListener("message", refresh);
    // Nobody tells of an eviction, of a tab that has closed, or of a page that uses the bare library.
    for (const type of ["focus", "pageshow"]) globalThis.addEventListener?.(type, refresh);
  }

  async #read(): Promise<void> {
    this.#waiting = false;
    const lists = await Promise.all([cache.list(), cache.unfinished()]).catch(() => undefined);
    if (!lists || JSON.stringify(lists) === JSON.stringify([this.entries, this.unfinished])) return;
    [this.entries, this.unfinished] = lists;
    this.notify();
  }
}

export const savedModels: SavedModels = new SavedModels();
