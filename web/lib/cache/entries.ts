// An entry's files share a prefix, its id. "<id>.json" describes the others and is written last, so
// an entry counts only when it is whole. Files without such a record are a download that can be resumed.

import { node } from "../platform.ts";
import type { SourceFile } from "../sources/folder.ts";
import { readText } from "../sources/local-file.ts";
import { cacheFolder, diskStorage } from "./disk-storage.ts";
import { opfsStorage } from "./opfs-storage.ts";
import type { Storage } from "./storage.ts";

/** Raise this when the record changes, or when a checkpoint converts to other bytes than before. */
export const FORMAT_VERSION = 1;

export interface EntryRecord {
  readonly version: number;
  readonly key: string;
  readonly source: string;
  /** The GGUF files, each as its pieces. */
  readonly parts: readonly (readonly { name: string; bytes: number }[])[];
  /** The server's files that the entry was made from. */
  readonly origins: readonly { url: string; version: string | undefined }[];
}

export interface Entry {
  readonly record: EntryRecord;
  readonly parts: SourceFile[][];
}

/** Resolves to undefined where storage is refused, as in some private windows. */
export async function openStorage(): Promise<Storage | undefined> {
  try {
    return node ? diskStorage(cacheFolder()) : await opfsStorage();
  } catch {
    return undefined;
  }
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A file name for any text. */
export async function idOf(text: string): Promise<string> {
  return toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)), 0, 16));
}

/** The ids of all entries, whole or not. The folder may hold other files too. */
export async function storedIds(storage: Storage): Promise<string[]> {
  return [
    ...new Set(
      (await storage.names()).flatMap(
        (name) => /^[\da-f]{32}(?=\.(json|gguf)$|\.[\da-f]{32})/.exec(name)?.[0] ?? [],
      ),
    ),
  ];
}

/** Resolves to undefined unless the entry is whole and of this version. */
export async function findEntry(storage: Storage, id: string): Promise<Entry | undefined> {
  try {
    const file = await storage.open(`${id}.json`);
    const record = file && (JSON.parse(await readText(file)) as EntryRecord);
    if (record?.version !== FORMAT_VERSION) return undefined;
    const parts: SourceFile[][] = [];
    for (const part of record.parts) {
      const pieces = await Promise.all(part.map(({ name }) => storage.open(name)));
      if (!pieces.every((piece, index): piece is SourceFile => piece?.size === part[index]?.bytes))
        return undefined;
      parts.push(pieces);
    }
    return { record, parts };
  } catch {
    return undefined;
  }
}

export async function removeFiles(
  storage: Storage,
  prefix: string,
  keep: readonly string[] = [],
): Promise<void> {
  for (const name of await storage.names().catch(() => [])) {
    if (name.startsWith(prefix) && !keep.includes(name)) await storage.remove(name);
  }
}
