/** A recording while it is being made, and its header. The core writes the body: see src/model/recording.h. */

import type { ModelInfo, Token } from "../lib/index.ts";
import { createHasher } from "../lib/sources/checksums.ts";
import {
  checksum,
  RECORDING_FIRST_BYTE,
  RECORDING_MAGIC,
  RECORDING_VERSION,
  type RecordingHeader,
} from "../lib/worker/recording.ts";
import type { CommandEncoder } from "./command-encoder.ts";

/** What the model says after one text. */
export interface Row {
  curve: Uint8Array;
  /** The tokens that are named here, by rank. */
  names: Map<number, Pick<Token, "id" | "bytes">>;
}

export class RecordingFile {
  readonly #header: RecordingHeader;
  readonly #writer: InstanceType<CommandEncoder["RecordingWriter"]>;
  readonly #emptySize: number;
  readonly #rows = new Map<string, Row>();

  constructor(
    encoder: CommandEncoder,
    info: ModelInfo,
    prompts: ReadonlyMap<string, readonly number[]>,
    seeds: number[],
  ) {
    const { name, quantization, fingerprint } = info;
    const texts = [...prompts.keys()];
    this.#header = { version: RECORDING_VERSION, name, quantization, fingerprint, prompts: texts, seeds };
    this.#writer = new encoder.RecordingWriter(info.vocabSize, info.contextLength, info.eosIds);
    for (const [text, ids] of prompts) this.#writer.addPrompt(text, ids);
    this.#emptySize = this.bytes().length;
  }

  /** The file will be no larger than this. */
  get size(): number {
    return this.#emptySize + this.#writer.growth();
  }

  /** How many texts have a row. */
  get rows(): number {
    return this.#rows.size;
  }

  rowAfter(text: readonly number[]): Row | undefined {
    return this.#rows.get(text.join());
  }

  /** Adds or replaces a row, unless the file might then pass `limit` bytes. */
  put(text: readonly number[], row: Row, limit: number): boolean {
    const fits = this.#writer.put(text, row.curve, [...row.names], limit - this.#emptySize);
    if (fits) this.#rows.set(text.join(), row);
    return fits;
  }

  bytes(): Uint8Array<ArrayBuffer> {
    const content = Buffer.concat([Buffer.from(`${JSON.stringify(this.#header)}\n`), this.#writer.body()]);
    const seal = Buffer.from(RECORDING_MAGIC + checksum(content, createHasher()));
    return Buffer.concat([Uint8Array.of(RECORDING_FIRST_BYTE), seal, content]);
  }
}
