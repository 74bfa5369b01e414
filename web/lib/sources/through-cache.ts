import { type About, Draft, type DraftFile } from "../cache/draft.ts";
import {
  type Entry,
  type EntryRecord,
  filesOf,
  findEntry,
  idOf,
  openStorage,
  storagePlace,
  tryRemove,
  writeRecord,
} from "../cache/entries.ts";
import { cacheKey } from "../cache/key.ts";
import type { Storage } from "../cache/storage.ts";
import { NextwordError } from "../errors.ts";
import type { Fetching } from "./fetching.ts";
import { revalidate } from "./freshness.ts";
import { ChangedError } from "./http-errors.ts";
import type { GgufParts } from "./locate.ts";
import { isRemote } from "./place.ts";

const MAX_RESTARTS = 2;
const AMEND_MILLISECONDS = 100;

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
  readonly about: About;
}

/** Takes the cached route if it can, and else fills the cache. Resolves to whether the result is cached. */
export async function throughCache(fetching: Fetching, routes: Routes): Promise<boolean> {
  try {
    const slot = await slotFor(fetching, routes.variant);
    if (!slot) return await fetchAnew(fetching, undefined, routes);
    const seen = await findEntry(slot.storage, slot.id);
    if (seen && (await readIfCurrent(fetching, slot, seen, routes.fromCache))) return true;
    const unlock = await slot.storage.lock(slot.id, fetching.signal).catch(() => undefined);
    try {
      const entry = await findEntry(slot.storage, slot.id);
      // Another tab may have finished the download while this one waited.
      if (entry && !isSame(entry, seen) && (await readEntry(fetching, entry, routes.fromCache))) return true;
      return await fetchAnew(fetching, unlock && slot, routes).catch((error: unknown) =>
        fallBack(fetching, slot, routes, error),
      );
    } finally {
      unlock?.();
    }
  } catch (error) {
    fetching.signal.throwIfAborted();
    throw fetching.damage && error instanceof NextwordError ? afterDamage(fetching.damage, error) : error;
  } finally {
    fetching.http.close();
  }
}

/** Whether a load would use the cache's entry. */
export async function hasCurrentEntry(fetching: Fetching, variant: string): Promise<boolean> {
  const slot = await slotFor(fetching, variant);
  const entry = slot && (await findEntry(slot.storage, slot.id));
  return entry !== undefined && (await revalidate(fetching, entry.record.origins)) !== undefined;
}

/** Takes the cached route only. Resolves to whether that worked. */
export async function fromCacheOnly(
  fetching: Fetching,
  variant: string,
  read: Routes["fromCache"],
): Promise<boolean> {
  const slot = await slotFor(fetching, variant);
  const entry = slot && (await findEntry(slot.storage, slot.id));
  return slot !== undefined && entry !== undefined && readIfCurrent(fetching, slot, entry, read);
}

/** Resolves to whether that worked. An entry loaded once, so one that is refused now is damaged, and goes. */
export async function readEntry(
  fetching: Fetching,
  entry: Entry,
  read: Routes["fromCache"],
): Promise<boolean> {
  try {
    await read(entry.parts);
    return true;
  } catch (error) {
    if (fetching.signal.aborted || !blamesFile(error)) throw error;
    const storage = await openStorage();
    // Reading also fails when another tab has replaced the entry meanwhile.
    if (storage && isSame(entry, await findEntry(storage, entry.id))) {
      fetching.damage = error;
      await tryRemove(storage, ...filesOf(entry));
    }
    return false;
  }
}

/** Local files are not cached: they are at hand already, and may change unseen. */
async function slotFor({ source, options }: Fetching, variant: string): Promise<Slot | undefined> {
  if (options.cache === false || !isRemote(source)) return undefined;
  const storage = await openStorage();
  const key = cacheKey(source, variant);
  return storage && { storage, id: await idOf(key), about: { key, source: source.label } };
}

async function readIfCurrent(
  fetching: Fetching,
  slot: Slot,
  entry: Entry,
  read: Routes["fromCache"],
): Promise<boolean> {
  const origins = await revalidate(fetching, entry.record.origins);
  if (!origins || !(await readEntry(fetching, entry, read))) return false;
  const { record } = entry;
  const lacksChecksums = record.parts.flat().some(({ checksums }) => !checksums);
  const isRenewed = origins.some((origin, index) => origin.freshUntil && origin !== record.origins[index]);
  if (lacksChecksums || isRenewed) await amend(slot, entry, { ...record, origins });
  return true;
}

/** The load has its model by now, so it does not wait for a tab that is at work on the entry. */
async function amend({ storage, id }: Slot, entry: Entry, record: EntryRecord): Promise<void> {
  const unlock = await storage.lock(id, AbortSignal.timeout(AMEND_MILLISECONDS)).catch(() => undefined);
  if (unlock && isSame(entry, await findEntry(storage, id))) await writeRecord(storage, id, record);
  unlock?.();
}

/** Where the server's new version cannot be had or does not load, the old one still serves. */
async function fallBack(fetching: Fetching, slot: Slot, routes: Routes, error: unknown): Promise<true> {
  const blamesServer = !fetching.signal.aborted && (hasCode(error, "network") || blamesFile(error));
  const old = blamesServer && (await findEntry(slot.storage, slot.id));
  if (!old || !(await readEntry(fetching, old, routes.fromCache))) throw error;
  console.warn(
    `Nextword: ${slot.about.source} has changed, but the cached copy is used. ${(error as Error).message}`,
  );
  return true;
}

function isSame(entry: Entry, other: Entry | undefined): boolean {
  const names = (each?: Entry): string => String(each?.record.parts.flat().map(({ name }) => name));
  return names(entry) === names(other);
}

async function fetchAnew(fetching: Fetching, slot: Slot | undefined, routes: Routes): Promise<boolean> {
  for (let restarts = 0; ; restarts++) {
    fetching.signal.throwIfAborted();
    const draft = slot && (await Draft.begin(slot.storage, slot.id, slot.about));
    try {
      const parts = await routes.fromSource(draft);
      return (await draft?.commit(fetching.origins, parts)) ?? false;
    } catch (error) {
      const resumable =
        hasCode(error, "network") || (fetching.options.keepForRetry && hasCode(error, "out-of-memory"));
      await (fetching.signal.aborted || resumable ? draft?.suspend() : draft?.discard());
      // The bytes of an earlier try may have been damaged since.
      const curable = error instanceof ChangedError || (draft?.resumes && blamesFile(error));
      if (!curable || restarts === MAX_RESTARTS) throw error;
    }
  }
}

function afterDamage(damage: Error, { code, message }: NextwordError): NextwordError {
  return new NextwordError(
    code,
    `The model's copy in the cache (${storagePlace()}) is damaged: ${damage.message} Fetching it again failed: ${message}`,
  );
}

/** Damage to a name or a type in the header reads as a feature that is not supported. */
function blamesFile(error: unknown): error is NextwordError {
  return hasCode(error, "bad-model") || hasCode(error, "unsupported");
}

function hasCode(error: unknown, code: NextwordError["code"]): boolean {
  return error instanceof NextwordError && error.code === code;
}
