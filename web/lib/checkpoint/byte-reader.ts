import { NextwordError } from "../errors.ts";
import type { SourceFile } from "../sources/folder.ts";

/** Reads a file front to back, in pieces of exact lengths, over one transfer. */
export class ByteReader {
  readonly #name: string;
  readonly #chunks: AsyncIterator<Uint8Array>;
  #pending: Uint8Array = new Uint8Array(0);

  constructor(file: SourceFile, start: number) {
    this.#name = file.name;
    this.#chunks = file.read(start)[Symbol.asyncIterator]();
  }

  /** The next `length` bytes in a buffer of their own, or fewer where the file ends. */
  async takeUpTo(length: number): Promise<Uint8Array> {
    const piece = new Uint8Array(length);
    let filled = 0;
    while (filled < length) {
      if (this.#pending.length === 0) {
        const next = await this.#chunks.next();
        if (next.done) return piece.subarray(0, filled);
        this.#pending = next.value;
      }
      const part = this.#pending.subarray(0, length - filled);
      piece.set(part, filled);
      filled += part.length;
      this.#pending = this.#pending.subarray(part.length);
    }
    return piece;
  }

  async take(length: number): Promise<Uint8Array> {
    const piece = await this.takeUpTo(length);
    if (piece.length < length) {
      throw new NextwordError("bad-model", `${this.#name} is cut off. Download it again.`);
    }
    return piece;
  }

  /** Stops the transfer. */
  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}
