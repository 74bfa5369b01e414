import { Draft, type DraftFile } from "../cache/draft.ts";
import { type Entry, findEntry, idOf, openStorage, removeFiles } from "../cache/entries.ts";
import type { Storage } from "../cache/storage.ts";
import { NextwordError } from "../errors.ts";
import type { Fetching } from "./fetching.ts";
import { ChangedError } from "./http-errors.ts";
import { type GgufParts, isGgufName } from "./locate.ts";
import { isRemote } from "./place.ts";

const MAX_RESTARTS = 2;

export interface Routes {
  /** Tells apart the things that can be made from one source. */
  readonly variant: string;
  fromCache(parts: GgufParts): Promise<void>;
  /** Resolves to the saved downloads that make the entry, unless the draft holds a conversion. */
  fromSource(draft: Draft | undefined): Promise<(DraftFile | undefined)[][]>;
}

interface Slot {
  readonly storage: Storage;
  readonly id: string;
  readonly key: string;
  readonly source: string;
}

/** Takes the cached route if it can, and else fills the cache. Resolves to whether the result is cached. */
export async function throughCache(fetching: Fetching, routes: Routes): Promise<boolean> {
  try {
    const slot = await slotFor(fetching, routes.variant);
    if (slot && (await tryEntry(fetching, slot, routes))) return true;
    const unlock = await slot?.storage.lock(slot.id, fetching.signal).catch(() => undefined);
    if (!slot || !unlock) return await fetchAnew(fetching, undefined, routes);
    try {
      // Another tab may have finished the download while this one waited.
      if (await tryEntry(fetching, slot, routes)) return true;
      await slot.storage.remove(`${slot.id}.json`);
      return await fetchAnew(fetching, slot, routes);
    } finally {
      unlock();
    }
  } catch (error) {
    fetching.signal.throwIfAborted();
    throw error;
  } finally {
    fetching.http.close();
  }
}

/** The entry that a load would use. */
export async function cachedEntry(fetching: Fetching, variant: string): Promise<Entry | undefined> {
  const slot = await slotFor(fetching, variant);
  return slot && usableEntry(fetching, slot);
}

/** Local files are not cached: they are at hand already, and may change unseen. */
async function slotFor({ source, options, place }: Fetching, variant: string): Promise<Slot | undefined> {
  if (options.cache === false || !isRemote(source)) return undefined;
  const storage = await openStorage();
  const key = variant !== "tokenizer" && isGgufName(place.entry) ? source.url : `${source.url}#${variant}`;
  return storage && { storage, id: await idOf(key), key, source: source.label };
}

async function usableEntry(fetching: Fetching, { storage, id }: Slot): Promise<Entry | undefined> {
  const entry = await findEntry(storage, id);
  return entry && (fetching.options.cache !== "refresh" || (await isCurrent(fetching, entry)))
    ? entry
    : undefined;
}

/** A server that cannot answer leaves the cached copy in use. */
async function isCurrent({ http, signal }: Fetching, { record }: Entry): Promise<boolean> {
  try {
    for (const { url, version } of record.origins) {
      const file = await http.open(url, "");
      if (!version || file?.version !== version) return false;
    }
  } catch {
    signal.throwIfAborted();
  }
  return true;
}

async function tryEntry(fetching: Fetching, slot: Slot, routes: Routes): Promise<boolean> {
  const entry = await usableEntry(fetching, slot);
  if (!entry) return false;
  try {
    await routes.fromCache(entry.parts);
    return true;
  } catch (error) {
    if (fetching.signal.aborted || !hasCode(error, "bad-model")) throw error;
    // It loaded once, so it was damaged or deleted since.
    await removeFiles(slot.storage, `${slot.id}.`);
    return false;
  }
}

async function fetchAnew(fetching: Fetching, slot: Slot | undefined, routes: Routes): Promise<boolean> {
  for (let restarts = 0; ; restarts++) {
    fetching.signal.throwIfAborted();
    const draft = slot && new Draft(slot.storage, slot.id);
    try {
      const parts = await routes.fromSource(draft);
      if (!slot || !draft) return false;
      return await draft.commit({ key: slot.key, source: slot.source, origins: fetching.origins }, parts);
    } catch (error) {
      await (fetching.signal.aborted || hasCode(error, "network") ? draft?.suspend() : draft?.discard());
      if (!(error instanceof ChangedError) || restarts === MAX_RESTARTS) throw error;
    }
  }
}

function hasCode(error: unknown, code: NextwordError["code"]): boolean {
  return error instanceof NextwordError && error.code === code;
}
