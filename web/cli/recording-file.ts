/** A recording while it is being made, and its bytes. src/model/recording.h has the format. */
import type { ModelInfo, Token } from "../lib/index.ts";
import { createHasher } from "../lib/sources/checksums.ts";
import {
  checksum,
  RECORDING_FIRST_BYTE,
  RECORDING_MAGIC,
  RECORDING_VERSION,
  type RecordingHeader,
} from "../lib/worker/recording.ts";

type Spelt = Pick<Token, "id" | "bytes">;

/** What the model says after one text. */
export interface Row {
  curve: Uint8Array;
  /** The tokens that are named here, by rank. */
  names: Map<number, Spelt>;
}

interface Place {
  row?: Row;
  children: Map<number, Place>;
}

/** No id, rank, count or index takes more. */
const NUMBER_BYTES = 4;

/** Unsigned LEB128. */
function encodeNumbers(...numbers: number[]): Uint8Array {
  const bytes: number[] = [];
  for (let number of numbers) {
    for (; number >= 0x80; number >>>= 7) bytes.push((number & 0x7f) | 0x80);
    bytes.push(number);
  }
  return Uint8Array.from(bytes);
}

function encodeText(bytes: Uint8Array): Uint8Array {
  return Buffer.concat([encodeNumbers(bytes.length), bytes]);
}

/** A count, then the items. */
function encodeList(items: readonly Uint8Array[]): Uint8Array {
  return Buffer.concat([encodeNumbers(items.length), ...items]);
}

function encodeIds(ids: readonly number[]): Uint8Array {
  return encodeList(ids.map((id) => encodeNumbers(id)));
}

function rising<T>(map: ReadonlyMap<number, T>): [number, T][] {
  return [...map].sort(([a], [b]) => a - b);
}

/** Each entry's key as the gap from the one before, then its value. */
function encodeEntries<T>(map: ReadonlyMap<number, T>, encode: (value: T) => Uint8Array): Uint8Array[] {
  return rising(map).map(([key, value], index, all) =>
    Buffer.concat([encodeNumbers(key - (all[index - 1]?.[0] ?? -1)), encode(value)]),
  );
}

function encodeRow(row: Row | undefined): Uint8Array {
  if (!row) return encodeNumbers(0);
  const names = encodeEntries(row.names, ({ id }) => encodeNumbers(id));
  return Buffer.concat([encodeNumbers(names.length), row.curve, ...names]);
}

export class RecordingFile {
  /** The file will be no larger than this. */
  size: number;
  /** How many texts have a row. */
  rows = 0;
  readonly #info: ModelInfo;
  readonly #prompts: ReadonlyMap<string, readonly number[]>;
  readonly #seeds: number[];
  readonly #spellings = new Map<number, Uint8Array>();
  readonly #root: Place = { children: new Map() };

  constructor(info: ModelInfo, prompts: ReadonlyMap<string, readonly number[]>, seeds: number[]) {
    this.#info = info;
    this.#prompts = prompts;
    this.#seeds = seeds;
    this.size = this.bytes().length + 2 * NUMBER_BYTES;
  }

  rowAfter(text: readonly number[]): Row | undefined {
    return text.reduce<Place | undefined>((place, id) => place?.children.get(id), this.#root)?.row;
  }

  /** Adds or replaces a row, unless the file might then pass `limit` bytes. */
  put(text: readonly number[], row: Row, limit: number): boolean {
    const unspelt = [...row.names.values()].filter(({ id }) => !this.#spellings.has(id));
    const earlier = this.rowAfter(text);
    let size = this.size + encodeRow(row).length - encodeRow(earlier).length;
    // A gap between ids takes no more bytes than the id.
    for (const { id, bytes } of unspelt) size += encodeNumbers(id + 1).length + encodeText(bytes).length;
    let known: Place | undefined = this.#root;
    for (const id of text) {
      known = known?.children.get(id);
      if (!known) size += NUMBER_BYTES + encodeNumbers(id, 0).length;
    }
    if (size > limit) return false;

    this.size = size;
    if (!earlier) this.rows++;
    for (const { id, bytes } of unspelt) this.#spellings.set(id, bytes);
    let place = this.#root;
    for (const id of text) {
      const child = place.children.get(id) ?? { children: new Map() };
      place.children.set(id, child);
      place = child;
    }
    place.row = row;
    return true;
  }

  bytes(): Uint8Array<ArrayBuffer> {
    const { name, quantization, fingerprint, vocabSize, contextLength, eosIds } = this.#info;
    const header: RecordingHeader = {
      version: RECORDING_VERSION,
      name,
      quantization,
      fingerprint,
      prompts: [...this.#prompts.keys()],
      seeds: this.#seeds,
    };
    const prompts = [...this.#prompts].map(([text, ids]) =>
      Buffer.concat([encodeText(Buffer.from(text)), encodeIds(ids)]),
    );
    const content = Buffer.concat([
      Buffer.from(`${JSON.stringify(header)}\n`),
      encodeNumbers(vocabSize),
      encodeIds(eosIds),
      encodeList(encodeEntries(this.#spellings, encodeText)),
      encodeList(prompts),
      encodeNumbers(contextLength),
      encodeList(this.#encodePlaces()),
    ]);
    const seal = Buffer.from(RECORDING_MAGIC + checksum(content, createHasher()));
    return Buffer.concat([Uint8Array.of(RECORDING_FIRST_BYTE), seal, content]);
  }

  /** Breadth first, which sorts them by parent. */
  #encodePlaces(): Uint8Array[] {
    const queue = [this.#root];
    const encoded: Uint8Array[] = [];
    for (const [index, { children }] of queue.entries()) {
      for (const [id, child] of rising(children)) {
        queue.push(child);
        encoded.push(Buffer.concat([encodeNumbers(index, id), encodeRow(child.row)]));
      }
    }
    return encoded;
  }
}
