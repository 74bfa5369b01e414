import { NextwordError } from "../errors.ts";
import { findEntry, idOf, openStorage, removeFiles, storedIds } from "./entries.ts";

export interface CacheEntry {
  /** Covers the source, its revision and the quantization. */
  key: string;
  source: string;
  bytes: number;
}

/** The models that are stored on this device: in OPFS in a browser, and in a per-user folder in Node. */
export const cache = {
  /** Lists whole entries only. It is empty where storage is refused. */
  async list(): Promise<CacheEntry[]> {
    const storage = await openStorage();
    if (!storage) return [];
    const entries: CacheEntry[] = [];
    for (const id of await storedIds(storage)) {
      const record = (await findEntry(storage, id))?.record;
      if (!record) continue;
      const bytes = record.parts.flat().reduce((sum, piece) => sum + piece.bytes, 0);
      entries.push({ key: record.key, source: record.source, bytes });
    }
    return entries.sort((a, b) => (a.key < b.key ? -1 : 1));
  },

  /** Does nothing if there is no such entry. Models that are already loaded keep working. */
  async delete(key: string): Promise<void> {
    if (typeof key !== "string")
      throw new NextwordError("invalid-argument", "The key must be a string from list().");
    const storage = await openStorage();
    if (storage) await removeFiles(storage, `${await idOf(key)}.`);
  },

  /** Also removes unfinished downloads, and entries of other versions. */
  async clear(): Promise<void> {
    const storage = await openStorage();
    if (!storage) return;
    for (const id of await storedIds(storage)) await removeFiles(storage, `${id}.`);
  },
};
