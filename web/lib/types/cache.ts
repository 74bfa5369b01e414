import type { LoadOptions, ModelSource } from "./loading.ts";

export interface CacheEntry {
  /** Covers the source, its revision and the quantization. */
  key: string;
  source: string;
  bytes: number;
  /** What the model's file calls it. */
  name?: string;
  /**
   * The key of an earlier entry with which it shares one copy. It takes no room of its own, so leave it out
   * of a total.
   */
  sameAs?: string;
}

export interface UnfinishedDownload {
  key: string;
  /** It is empty for leftovers whose files do not name one. */
  source: string;
  bytes: number;
  /** Whether a tab or process is at work on it. */
  active: boolean;
}

/** What a session that was made with `store` has left on this device. */
export interface StoredPrompt {
  key: string;
  /** Present if `store` was a name. */
  name?: string;
  /** The prompt as the model read it, with its template. */
  text: string;
  tokens: number;
  /** The name and the fingerprint of the model that read it. */
  model: string;
  fingerprint: string;
  /** Prompts that start alike share pages, which count for the first of them in the list. */
  bytes: number;
  /** As from `Date.now()`, to within a minute. */
  lastUsed: number;
}

export interface SessionOptions {
  /**
   * Keeps what the model made of the prompt on this device, and takes it from there in later visits. That
   * includes the prompt's text, unencrypted, so it is off by default. Text that is appended or generated is
   * never stored. Only a call with this option looks on the device, but its prefix then serves all calls that
   * start alike.
   *
   * A string of up to 1,000 characters is a name, for a prompt that grows, such as a conversation. The prompt
   * takes the place of the last one of that name, and only its new pages are written. To have `overflow`
   * leave out the same turns as in the call that follows, give both the same `maxTokens`.
   *
   * - Whole pages of 32 tokens are stored, so up to 31 at the end are read again. A prompt that only starts
   *   like a stored one gains too. Qwen3.5 also stores up to three states, and reads on from the last that
   *   the prompt shares.
   * - Past 512 MB or 100 prompts, those that were used longest ago are deleted. Of one that is too large by
   *   itself, the start is stored.
   * - If storage is full or refused, the session works as usual, no partial entry is left, and `storedKey` is
   *   absent.
   * - Tabs and processes take turns to store. One that cannot have its turn within 10 seconds does not store.
   * - A page that is damaged, or comes from other weights or from a release whose arithmetic differs, is
   *   passed over. The text from there on is read and stored afresh.
   */
  store?: boolean | string;
}

/**
 * In a browser, the files are in the origin private file system (OPFS). In Node they are in
 * `~/.cache/nextword/models`, or under `XDG_CACHE_HOME` or `LOCALAPPDATA` where those are set.
 * `NEXTWORD_MODEL_CACHE` overrides them all. Calls first wait for any load that you have aborted to let go of
 * its files, which takes up to two seconds.
 */
export interface Cache {
  /**
   * The key and the source under which `load` lists a model, whether or not it is cached yet. This reads no storage
   * and asks no server. It is undefined for what is never cached: local files, picked files and tables.
   */
  identify(source: ModelSource, options?: LoadOptions): Pick<CacheEntry, "key" | "source"> | undefined;
  /** Lists whole entries only. It is empty where storage is refused. */
  list(): Promise<CacheEntry[]>;
  /** All else that takes up room: downloads that can be resumed, and what is left of entries that cannot be read. */
  unfinished(): Promise<UnfinishedDownload[]>;
  /** The stored prompts, the last used first. */
  prompts(): Promise<StoredPrompt[]>;
  /**
   * Takes a key from any of the lists, and does nothing if there is no such entry. A model's prompts go with
   * it, and models that are already loaded keep working. It rejects with "environment" if a file cannot be
   * removed, but passes over a download that a tab is at work on.
   */
  delete(key: string): Promise<void>;
  /** Deletes all that the lists hold. */
  clear(): Promise<void>;
}
