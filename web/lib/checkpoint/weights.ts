// Streams the stored tensors into GGUF's data section, a piece at a time.

import { NextwordError } from "../errors.ts";
import { unwrap } from "../worker/unwrap.ts";
import { ByteReader } from "./byte-reader.ts";
import type { Encoder } from "./encoder.ts";
import { paddingAfter } from "./gguf-writer.ts";
import type { Plan, PlannedTensor } from "./plan.ts";
import type { Shard, StoredTensor } from "./safetensors.ts";

/** Large enough to share among threads, and small enough that an abort never waits long. */
const PIECE_BYTES = 1 << 20;

export interface WeightOptions {
  readonly encoder: Encoder;
  readonly headSize: number;
  /** Called with the length of each part of the checkpoint that has been read. */
  readonly onRead: (byteLength: number) => void;
  /** Makes the error to throw as soon as the plan's twins are known to differ. */
  readonly unequalTwins: () => Error;
}

export async function* convertWeights(
  shards: readonly Shard[],
  plan: Plan,
  options: WeightOptions,
): AsyncGenerator<Uint8Array> {
  const checksums = new Map(plan.twins.map((twin) => [twin, 0]));
  let twinsLeft = plan.twins.length;
  for (const shard of shards) {
    options.onRead(shard.dataStart);
    for await (const { stored, bytes, last } of readPieces(shard, plan)) {
      options.onRead(bytes.length);
      const checksum = checksums.get(stored);
      if (checksum !== undefined) {
        checksums.set(stored, extendChecksum(checksum, bytes));
        if (last && --twinsLeft === 0 && new Set(checksums.values()).size > 1) throw options.unequalTwins();
      }

      const tensor = plan.tensors.get(stored);
      if (!tensor) continue;
      yield convertPiece(bytes, stored, tensor, options);
      const padding = last ? paddingAfter(tensor.byteLength) : 0;
      if (padding > 0) yield new Uint8Array(padding);
    }
  }
}

interface Piece {
  readonly stored: StoredTensor;
  readonly bytes: Uint8Array;
  /** Whether it ends its tensor. */
  readonly last: boolean;
}

async function* readPieces(shard: Shard, plan: Plan): AsyncGenerator<Piece> {
  const reader = new ByteReader(shard.file, shard.dataStart);
  try {
    for (const stored of shard.tensors) {
      const unit = plan.tensors.get(stored)?.unitBytes ?? 1;
      const step = Math.ceil(PIECE_BYTES / unit) * unit;
      for (let left = stored.byteLength; left > 0; left -= step) {
        yield { stored, bytes: await reader.take(Math.min(left, step)), last: left <= step };
      }
    }
  } finally {
    await reader.close();
  }
}

function convertPiece(
  bytes: Uint8Array,
  stored: StoredTensor,
  { transform, tiling, from, to, shape, unitBytes }: PlannedTensor,
  { encoder, headSize }: WeightOptions,
): Uint8Array {
  const [rows = 1, columns = 1] = shape;
  let ordered = bytes;
  if (transform === "transpose") ordered = transpose(bytes, from.blockBytes, rows);
  // A head's rows go from (a0, a1, ..., b0, b1, ...) to (a0, b0, a1, b1, ...).
  if (transform === "interleave") ordered = deal(bytes, unitBytes, unitBytes / headSize, headSize, 2);
  if (transform === "groupQkv") {
    // From (q0, k0, v0, q1, k1, v1, ...) to (q0, q1, ..., k0, k1, ..., v0, v1, ...).
    const runs = rows / headSize;
    ordered = deal(bytes, unitBytes, unitBytes / runs, runs, runs / 3);
  }
  if (tiling) {
    const headBytes = (unitBytes / (tiling.axis === 0 ? rows : columns)) * tiling.headLength;
    ordered = deal(bytes, unitBytes, headBytes, tiling.valueHeads, tiling.keyHeads);
  }
  try {
    const converted = unwrap(encoder.quantize(ordered, from.id, to.id));
    if (transform === "addOne") return mapFloats(converted, (value) => value + 1);
    return transform === "minusExp" ? mapFloats(converted, (value) => -exp(value)) : converted;
  } catch (cause) {
    if (!(cause instanceof NextwordError)) throw cause;
    throw new NextwordError(cause.code, `${stored.name}: ${cause.message}`, { cause });
  }
}

function transpose(bytes: Uint8Array, valueBytes: number, columns: number): Uint8Array {
  const Values = valueBytes === 4 ? Uint32Array : Uint16Array;
  const source = new Values(bytes.buffer as ArrayBuffer);
  const target = new Values(source.length);
  const rows = source.length / columns;
  // A band of rows at a time, so that reads and writes both stay in the cache.
  const band = 16;
  for (let first = 0; first < rows; first += band) {
    const end = Math.min(first + band, rows);
    for (let column = 0; column < columns; column++) {
      for (let row = first; row < end; row++) {
        target[column * rows + row] = source[row * columns + column] ?? 0;
      }
    }
  }
  return new Uint8Array(target.buffer);
}

/** Each unit ends in `runs` runs, in equal groups. This takes the first of each group, then the second, and so on. */
function deal(
  bytes: Uint8Array,
  unitBytes: number,
  runBytes: number,
  runs: number,
  groups: number,
): Uint8Array {
  const target = new Uint8Array(bytes);
  for (let first = unitBytes - runs * runBytes; first < bytes.length; first += unitBytes) {
    for (let run = 0; run < runs; run++) {
      const source = first + ((run % groups) * (runs / groups) + Math.floor(run / groups)) * runBytes;
      target.set(bytes.subarray(source, source + runBytes), first + run * runBytes);
    }
  }
  return target;
}

function mapFloats(floats: Uint8Array, change: (value: number) => number): Uint8Array {
  return new Uint8Array(new Float32Array(new Uint8Array(floats).buffer).map(change).buffer);
}

/** As exact as a float32 can show. Unlike Math.exp, it gives the same result in every engine. */
function exp(x: number): number {
  const halvings = 10;
  const small = x / (1 << halvings);
  let power = 1;
  for (let term = 8; term > 0; term--) power = 1 + (power * small) / term;
  for (let i = 0; i < halvings; i++) power *= power;
  return power;
}

/** It tells apart matrices that differ by accident, and does not depend on how they are cut up. */
function extendChecksum(checksum: number, bytes: Uint8Array): number {
  const words = new Uint16Array(bytes.buffer, 0, bytes.length >> 1);
  let sum = checksum;
  for (let i = 0; i < words.length; i++) sum = Math.imul(sum ^ (words[i] ?? 0), 0x01000193);
  return sum;
}
