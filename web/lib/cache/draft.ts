import { CHUNK_BYTES } from "../sources/local-file.ts";
import { type EntryRecord, FORMAT_VERSION, findEntry, idOf, removeFiles } from "./entries.ts";
import type { FileHandle, Storage } from "./storage.ts";

/** A file that grows. It never throws: when storage fails, the file is lost and the load goes on without it. */
export class DraftFile {
  readonly name: string;
  size = 0;
  readonly #storage: Storage;
  #handle: FileHandle | undefined;

  private constructor(storage: Storage, name: string) {
    this.name = name;
    this.#storage = storage;
  }

  static async open(storage: Storage, name: string): Promise<DraftFile> {
    const file = new DraftFile(storage, name);
    file.#handle = await storage.edit(name).catch(() => undefined);
    file.size = file.#use((handle) => handle.getSize()) ?? 0;
    return file;
  }

  read(at: number): Uint8Array | undefined {
    if (at >= this.size) return undefined;
    const buffer = new Uint8Array(Math.min(CHUNK_BYTES, this.size - at));
    return this.#use((handle) => handle.read(buffer, { at })) === buffer.length ? buffer : undefined;
  }

  /** Adds those of the bytes that lie past the file's end. Returns false if they could not be stored. */
  tryWrite(bytes: Uint8Array, at = this.size): boolean {
    const fresh = bytes.subarray(this.size - at);
    if (fresh.length > 0 && this.#use((handle) => handle.write(fresh, { at: this.size })) !== fresh.length)
      return false;
    this.size += fresh.length;
    return true;
  }

  write(bytes: Uint8Array, at = this.size): void {
    if (this.#handle && !this.tryWrite(bytes, at)) void this.discard();
  }

  /** Returns whether all that was written is on disk. */
  close(): boolean {
    const flushed = this.#use((handle) => handle.flush() ?? true);
    this.#release();
    return flushed === true;
  }

  discard(): Promise<void> {
    this.#release();
    return this.#storage.remove(this.name);
  }

  #release(): void {
    this.#use((handle) => handle.close());
    this.#handle = undefined;
  }

  #use<T>(action: (handle: FileHandle) => T): T | undefined {
    try {
      return this.#handle && action(this.#handle);
    } catch {
      return undefined;
    }
  }
}

/** An entry in the making. Its maker holds the entry's lock. */
export class Draft {
  readonly #storage: Storage;
  readonly #id: string;
  readonly #downloads: DraftFile[] = [];
  #converted: DraftFile | undefined;

  constructor(storage: Storage, id: string) {
    this.#storage = storage;
    this.#id = id;
  }

  /** Where a server's file is saved. The name covers its version, so only bytes of that version are resumed. */
  async download(url: string, version: string | undefined): Promise<DraftFile> {
    const prefix = `${this.#id}.${await idOf(url)}`;
    const name = version ? `${prefix}-${await idOf(version)}` : prefix;
    await removeFiles(this.#storage, prefix, version ? [name] : []);
    const file = await DraftFile.open(this.#storage, name);
    this.#downloads.push(file);
    return file;
  }

  /** Saves a conversion's output as it passes. */
  async *saveConverted(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): AsyncIterable<Uint8Array> {
    await this.discardConverted();
    await this.#storage.remove(`${this.#id}.gguf`);
    const file = await DraftFile.open(this.#storage, `${this.#id}.gguf`);
    this.#converted = file;
    for await (const chunk of chunks) {
      if (!file.tryWrite(chunk)) {
        // The checkpoint is saved only for resuming, so it is the first to make room.
        await Promise.all(this.#downloads.splice(0).map((download) => download.discard()));
        file.write(chunk);
      }
      yield chunk;
    }
  }

  async discardConverted(): Promise<void> {
    await this.#converted?.discard();
    this.#converted = undefined;
  }

  /** Makes an entry of the converted file, or else of `parts`. Resolves to whether that worked. */
  async commit(
    about: Omit<EntryRecord, "version" | "parts">,
    parts: (DraftFile | undefined)[][],
  ): Promise<boolean> {
    const kept = this.#converted ? [[this.#converted]] : parts;
    const files = kept.flat();
    if (files.every((file): file is DraftFile => file?.close() === true)) {
      const names = files.map((file) => file.name);
      await this.discard(names);
      const sizes = (kept as DraftFile[][]).map((part) =>
        part.map(({ name, size }) => ({ name, bytes: size })),
      );
      const record: EntryRecord = { version: FORMAT_VERSION, ...about, parts: sizes };
      const file = await DraftFile.open(this.#storage, `${this.#id}.json`);
      file.write(new TextEncoder().encode(JSON.stringify(record)));
      if (file.close() && (await findEntry(this.#storage, this.#id))) return true;
    }
    await this.discard();
    return false;
  }

  /** Keeps the downloads for a later try. */
  async suspend(): Promise<void> {
    await this.discardConverted();
    for (const file of this.#downloads) {
      if (!file.close() || file.size === 0) await file.discard();
    }
  }

  async discard(keep: readonly string[] = []): Promise<void> {
    await Promise.all(
      [this.#converted, ...this.#downloads].map(
        (file) => file && !keep.includes(file.name) && file.discard(),
      ),
    );
    await removeFiles(this.#storage, `${this.#id}.`, keep);
  }
}
