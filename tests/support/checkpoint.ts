// The tiny reference checkpoints, in memory, for tests that change or break them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Folder } from "../../web/lib/sources/folder.ts";
import { FIXTURES } from "./paths.ts";

export interface Tensor {
  dtype: string;
  shape: number[];
  data: Buffer;
}

export type Header = Record<string, { dtype: string; shape: number[]; data_offsets: number[] }>;

export const WEIGHTS = "model.safetensors";

export class Checkpoint {
  readonly files = new Map<string, Buffer>();

  constructor(name: string) {
    const folder = join(FIXTURES, "models", name);
    for (const file of readdirSync(folder).filter((file) => !file.endsWith(".gguf"))) {
      this.files.set(file, readFileSync(join(folder, file)));
    }
  }

  get(name: string): Buffer {
    const bytes = this.files.get(name);
    if (!bytes) throw new Error(`The checkpoint has no ${name}.`);
    return bytes;
  }

  /** Removes the file if there is no `content`. */
  set(name: string, content?: string | Buffer): this {
    if (content === undefined) this.files.delete(name);
    else this.files.set(name, Buffer.from(content));
    return this;
  }

  /** Uses the config with the field names of transformers 4, with these changes. */
  configure(changes: object): this {
    const config = JSON.parse(this.get("config.v4.json").toString());
    return this.set("config.json", JSON.stringify({ ...config, ...changes }));
  }

  editHeader(edit: (header: Header) => void): this {
    const [header, data] = splitWeights(this.get(WEIGHTS));
    edit(header);
    return this.set(WEIGHTS, joinWeights(header, [data]));
  }

  tensors(): Record<string, Tensor> {
    const [{ __metadata__, ...header }, data] = splitWeights(this.get(WEIGHTS));
    return Object.fromEntries(
      Object.entries(header).map(([name, { dtype, shape, data_offsets: range }]) => [
        name,
        { dtype, shape, data: Buffer.from(data.subarray(...range)) },
      ]),
    );
  }

  editTensors(edit: (tensors: Record<string, Tensor>) => unknown): this {
    const tensors = this.tensors();
    edit(tensors);
    return this.set(WEIGHTS, writeWeights(Object.entries(tensors)));
  }

  /** Deals the tensors out to `count` files, with an index. */
  shard(count: number): this {
    const tensors = Object.entries(this.tensors());
    const fileOf = (index: number): string => `model-0000${(index % count) + 1}-of-0000${count}.safetensors`;
    for (let part = 0; part < count; part++) {
      this.set(fileOf(part), writeWeights(tensors.filter((_, index) => index % count === part)));
    }
    const files = Object.fromEntries(tensors.map(([name], index) => [name, fileOf(index)]));
    return this.set(`${WEIGHTS}.index.json`, JSON.stringify({ weight_map: files })).set(WEIGHTS);
  }

  /** As a user would pick them. */
  picked(): File[] {
    return [...this.files].map(([name, bytes]) => new File([new Uint8Array(bytes)], name));
  }

  /** As a server that tells no lengths would send them. `onRead` sees the length of each chunk. */
  folder(chunkBytes = 1 << 16, onRead?: (name: string, length: number) => void): Folder {
    const open: Folder["open"] = async (name) => {
      const bytes = this.files.get(name);
      async function* read(start = 0): AsyncGenerator<Uint8Array> {
        for (let at = start; bytes && at < bytes.length; at += chunkBytes) {
          const chunk = bytes.subarray(at, at + chunkBytes);
          onRead?.(name, chunk.length);
          yield chunk;
        }
      }
      return bytes && { name, size: undefined, read };
    };
    return { name: "tiny", open };
  }
}

function splitWeights(file: Buffer): [Header, Buffer] {
  const end = 8 + file.readUInt32LE(0);
  return [JSON.parse(file.toString("utf8", 8, end)), file.subarray(end)];
}

function joinWeights(header: Header, data: Buffer[]): Buffer {
  const text = Buffer.from(JSON.stringify(header));
  const length = Buffer.alloc(8);
  length.writeUInt32LE(text.length);
  return Buffer.concat([length, text, ...data]);
}

function writeWeights(tensors: [string, Tensor][]): Buffer {
  const header: Header = {};
  let offset = 0;
  for (const [name, { dtype, shape, data }] of tensors) {
    header[name] = { dtype, shape, data_offsets: [offset, offset + data.length] };
    offset += data.length;
  }
  return joinWeights(
    header,
    tensors.map(([, { data }]) => data),
  );
}
