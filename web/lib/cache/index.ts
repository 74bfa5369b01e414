/** Lists and deletes what the cache holds. This is the entry of cache.js, from which the worker also stores prompts. */
import { invalid, NextwordError } from "../errors.ts";
import { node } from "../platform.ts";
import { readText } from "../sources/local-file.ts";
import type { Cache, CacheEntry, StoredPrompt, UnfinishedDownload } from "../types/cache.ts";
import { isLockedOnDisk } from "./disk-storage.ts";
import { type Entry, filesOf, idOf, idOfFile, openStorage, storagePlace, wholeEntries } from "./entries.ts";
import { modelName } from "./model-name.ts";
import { isLockedInBrowser } from "./opfs-storage.ts";
import {
  describePrompts,
  KEY_PREFIX,
  type PromptRecord,
  promptFiles,
  readRecords,
  removePrompts,
} from "./prompt-records.ts";
import type { Storage } from "./storage.ts";

export { readAndStore } from "./prompt-store.ts";

const ID = /^[\da-f]{32}$/;

export const cache: Omit<Cache, "identify"> = {
  async list(): Promise<CacheEntry[]> {
    const storage = await openStorage();
    const entries = storage ? await wholeEntries(storage) : [];
    entries.sort((a, b) => (a.record.key < b.record.key ? -1 : 1));
    return Promise.all(entries.map((entry) => describe(entry, entries)));
  },

  async unfinished(): Promise<UnfinishedDownload[]> {
    const storage = await openStorage();
    if (!storage) return [];
    const entries = await wholeEntries(storage);
    const used = entries.flatMap(filesOf);
    const names = (await storage.names().catch(() => [])).filter((name) => !used.includes(name));
    const downloads: UnfinishedDownload[] = [];
    for (const id of idsOf(names)) {
      const own = names.filter((name) => idOfFile(name) === id);
      const files = await Promise.all(own.map((name) => storage.open(name).catch(() => undefined)));
      const bytes = files.reduce((sum, file) => sum + (file?.size ?? 0), 0);
      const about = await noteOf(storage, id);
      // Deleting the download of a newer version must leave the version that works.
      const key = entries.some((entry) => entry.id === id) ? id : about.key;
      downloads.push({ ...about, key, bytes, active: await isLocked(id) });
    }
    return downloads;
  },

  async prompts(): Promise<StoredPrompt[]> {
    const storage = await openStorage();
    return storage ? describePrompts(await readRecords(storage, await promptFiles(storage))) : [];
  },

  async delete(key: string): Promise<void> {
    if (typeof key !== "string")
      throw invalid("The key must be a string from list(), unfinished() or prompts().");
    if (key.startsWith(KEY_PREFIX)) return deletePrompts((candidate) => candidate === key);
    const namesDownload = ID.test(key);
    const id = namesDownload ? key : await idOf(key);
    await remove((candidate) => candidate === id, namesDownload);
    if (!namesDownload) await deletePrompts((_, { models }) => models.includes(id));
  },

  async clear(): Promise<void> {
    await deletePrompts(() => true).finally(() => remove(() => true));
  },
};

async function deletePrompts(isDoomed: (key: string, record: PromptRecord) => boolean): Promise<void> {
  const storage = await openStorage();
  const failure = storage && (await removePrompts(storage, isDoomed)).find((error) => !isAbsent(error));
  if (failure) throw refusal(failure);
}

async function describe(entry: Entry, all: readonly Entry[]): Promise<CacheEntry> {
  const { key, source, parts } = entry.record;
  const bytes = parts.flat().reduce((sum, piece) => sum + piece.bytes, 0);
  const [start] = entry.parts.flat();
  const name = start && (await modelName(start).catch(() => undefined));
  const first = all.find(({ record }) => record.parts[0]?.[0]?.name === parts[0]?.[0]?.name) ?? entry;
  return { key, source, bytes, ...(name && { name }), ...(first !== entry && { sameAs: first.record.key }) };
}

/** Where no file says what was downloaded, the id serves as the key. */
async function noteOf(storage: Storage, id: string): Promise<{ key: string; source: string }> {
  try {
    const file = (await storage.open(`${id}.source`)) ?? (await storage.open(`${id}.json`));
    const { key, source } = JSON.parse(file ? await readText(file) : "");
    return typeof source === "string" && (await idOf(key)) === id ? { key, source } : { key: id, source: "" };
  } catch {
    return { key: id, source: "" };
  }
}

async function remove(isDoomed: (id: string) => boolean, sparesWhole = false): Promise<void> {
  const storage = await openStorage();
  if (!storage) return;
  const entries = await wholeEntries(storage);
  const spared = entries.filter(({ id }) => sparesWhole || !isDoomed(id)).flatMap(filesOf);
  const listed = entries.filter(({ id }) => isDoomed(id)).flatMap(filesOf);
  const names = await storage.names().catch((error: Error): string[] => {
    if (isAbsent(error)) return [];
    throw refusal(error);
  });
  const named = names.filter((name) => idsOf([name]).some(isDoomed)).sort();
  const failures: Error[] = [];
  const busy = new Set<string | undefined>();
  // A record goes before its files. A download's note sorts after them, and so stays if they do.
  for (const name of new Set([...listed.filter((file) => names.includes(file)), ...named])) {
    const id = idOfFile(name);
    if (spared.includes(name) || busy.has(id)) continue;
    await storage.remove(name).catch(async (error: Error) => {
      if (!node && id && (await isLocked(id))) busy.add(id);
      else if (!isAbsent(error)) failures.push(error);
    });
  }
  if (failures[0]) throw refusal(failures[0]);
}

function idsOf(names: readonly string[]): string[] {
  return [...new Set(names.flatMap((name) => idOfFile(name) ?? []))].sort();
}

async function isLocked(id: string): Promise<boolean> {
  return node ? isLockedOnDisk(id) : isLockedInBrowser(id);
}

function isAbsent({ code, name }: NodeJS.ErrnoException): boolean {
  return code === "ENOENT" || code === "ENOTDIR" || name === "NotFoundError";
}

function refusal(cause: Error): NextwordError {
  return new NextwordError(
    "environment",
    `Cannot delete from the cache (${storagePlace()}): ${cause.message}`,
    { cause },
  );
}
