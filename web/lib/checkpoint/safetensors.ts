// Reads the headers of a checkpoint's weight files: https://github.com/huggingface/safetensors#format

import { isRecord } from "../../shared/json.ts";
import { NextwordError } from "../errors.ts";
import type { Folder, SourceFile } from "../sources/folder.ts";
import { ByteReader } from "./byte-reader.ts";
import { type JsonObject, openRequired, parseJson, readOptionalJson, rejectStandIn } from "./text-files.ts";

export interface StoredTensor {
  readonly name: string;
  readonly dtype: string;
  readonly shape: readonly number[];
  /** From the start of the shard's data. */
  readonly offset: number;
  readonly byteLength: number;
}

/** One safetensors file. Its tensors fill it from `dataStart` to `size`, in this order. */
export interface Shard {
  readonly file: SourceFile;
  readonly dataStart: number;
  readonly size: number;
  readonly tensors: readonly StoredTensor[];
}

const INDEX = "model.safetensors.index.json";
const LENGTH_BYTES = 8;
const MAX_HEADER_BYTES = 16 << 20;
const MAX_SHARDS = 256;

export async function readShards(folder: Folder): Promise<Shard[]> {
  try {
    const hint = "Weights must be in the safetensors format; pytorch_model.bin is not read.";
    return [await readShard(await openRequired(folder, "model.safetensors", hint))];
  } catch (error) {
    const unusable = error instanceof NextwordError && error.code === "bad-model";
    const index = unusable && (await readOptionalJson(folder, INDEX));
    if (!index) throw error;
    const shards: Shard[] = [];
    for (const name of shardNames(index)) {
      shards.push(await readShard(await openRequired(folder, name, `${INDEX} lists it as a part.`)));
    }
    return shards;
  }
}

function shardNames({ weight_map: files }: JsonObject): string[] {
  if (!isRecord(files)) throw new NextwordError("bad-model", `${INDEX} has no weight_map.`);
  const names = [...new Set(Object.values(files))];
  // A path or an address here would make us read from outside the folder.
  if (!names.every((name): name is string => typeof name === "string" && /^\w[\w .+-]*$/.test(name))) {
    throw new NextwordError("bad-model", `${INDEX} must name files of its own folder.`);
  }
  if (names.length > MAX_SHARDS) {
    const message = `${INDEX} lists ${names.length} parts; the limit is ${MAX_SHARDS}.`;
    throw new NextwordError("unsupported", message);
  }
  return names.sort();
}

async function readShard(file: SourceFile): Promise<Shard> {
  const header = await readHeader(file);
  const entries = parseJson(`The header of ${file.name}`, new TextDecoder().decode(header));
  const tensors = Object.entries(entries)
    .filter(([name]) => name !== "__metadata__")
    .map(([name, entry]) => parseTensor(file, name, entry))
    .sort((a, b) => a.offset - b.offset || a.byteLength - b.byteLength);

  const dataStart = LENGTH_BYTES + header.length;
  let size = dataStart;
  for (const { name, offset, byteLength } of tensors) {
    if (dataStart + offset !== size) {
      throw damaged(file, `${name} does not start where the tensor before it ends`);
    }
    size += byteLength;
  }
  if (file.size !== undefined && file.size !== size) {
    const problem = file.size < size ? "is cut off" : "is too long";
    const counts = `it has ${file.size} bytes, and its header describes ${size}`;
    throw new NextwordError("bad-model", `${file.name} ${problem}: ${counts}. Download it again.`);
  }
  return { file, dataStart, size, tensors };
}

async function readHeader(file: SourceFile): Promise<Uint8Array> {
  const reader = new ByteReader(file, 0);
  try {
    const start = await reader.takeUpTo(LENGTH_BYTES);
    const length = start.reduceRight((sum, byte) => 256 * sum + byte, 0);
    if (start.length === LENGTH_BYTES && length <= MAX_HEADER_BYTES) return await reader.take(length);

    const text = new TextDecoder().decode(Uint8Array.of(...start, ...(await reader.takeUpTo(64))));
    rejectStandIn(file.name, text);
    const limit = `the limit of ${MAX_HEADER_BYTES >> 20} MiB`;
    const message = `${file.name} is not a safetensors file, or its header is longer than ${limit}.`;
    throw new NextwordError("bad-model", message);
  } finally {
    await reader.close();
  }
}

function parseTensor(file: SourceFile, name: string, entry: unknown): StoredTensor {
  if (isRecord(entry)) {
    const { dtype, shape, data_offsets: offsets } = entry;
    const [begin, end] = isCountList(offsets) && offsets.length === 2 ? offsets : [];
    const hasRange = begin !== undefined && end !== undefined && begin <= end;
    if (hasRange && typeof dtype === "string" && isCountList(shape)) {
      return { name, dtype, shape, offset: begin, byteLength: end - begin };
    }
  }
  throw damaged(file, `${name} has no valid dtype, shape and data_offsets`);
}

function isCountList(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((item) => Number.isSafeInteger(item) && item >= 0);
}

function damaged(file: SourceFile, problem: string): NextwordError {
  return new NextwordError("bad-model", `${file.name} is damaged: ${problem}.`);
}
