// Writes the header of a GGUF file, version 3: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md

type NumberType = "uint32" | "int32" | "float32";

/** One key of a GGUF file's metadata. An array as `value` is written as an array of `type`. */
export type MetadataEntry = { readonly key: string } & (
  | { readonly type: NumberType; readonly value: number | readonly number[] }
  | { readonly type: "bool"; readonly value: boolean | readonly boolean[] }
  | { readonly type: "string"; readonly value: string | readonly string[] }
);

export interface TensorInfo {
  readonly name: string;
  /** Outermost dimension first, as in PyTorch. */
  readonly shape: readonly number[];
  /** ggml's id of the type. */
  readonly typeId: number;
  readonly byteLength: number;
}

const VERSION = 3;
const ALIGNMENT = 32;
const VALUE_TYPE_IDS = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

/** The number of zero bytes that follow a header or a tensor of this length. */
export function paddingAfter(byteLength: number): number {
  return (ALIGNMENT - (byteLength % ALIGNMENT)) % ALIGNMENT;
}

/** Everything before the first tensor's data. The tensors must follow in order, each padded. */
export function writeHeader(metadata: readonly MetadataEntry[], tensors: readonly TensorInfo[]): Uint8Array {
  const out = new ByteWriter();
  out.text("GGUF");
  out.uint32(VERSION);
  out.uint64(tensors.length);
  out.uint64(metadata.length);
  for (const entry of metadata) writeEntry(out, entry);

  let offset = 0;
  for (const { name, shape, typeId, byteLength } of tensors) {
    out.string(name);
    out.uint32(shape.length);
    for (const extent of [...shape].reverse()) out.uint64(extent);
    out.uint32(typeId);
    out.uint64(offset);
    offset += byteLength + paddingAfter(byteLength);
  }
  return out.padded();
}

function writeEntry(out: ByteWriter, { key, type, value }: MetadataEntry): void {
  const isArray = typeof value === "object";
  out.string(key);
  if (isArray) out.uint32(VALUE_TYPE_IDS.array);
  out.uint32(VALUE_TYPE_IDS[type]);
  if (isArray) out.uint64(value.length);
  for (const item of isArray ? value : [value]) {
    if (type === "string") out.string(String(item));
    else out[type](Number(item));
  }
}

/** Appends little-endian values to a buffer that grows. */
class ByteWriter {
  readonly #encoder = new TextEncoder();
  #bytes = new Uint8Array(1 << 16);
  #view = new DataView(this.#bytes.buffer);
  #length = 0;

  bool(value: number): void {
    const at = this.#extend(1);
    this.#view.setUint8(at, value);
  }

  /** Two's complement makes this right for `int32` too. */
  uint32(value: number): void {
    const at = this.#extend(4);
    this.#view.setUint32(at, value, true);
  }

  int32(value: number): void {
    this.uint32(value);
  }

  uint64(value: number): void {
    this.uint32(value);
    this.uint32(value / 0x1_0000_0000);
  }

  float32(value: number): void {
    const at = this.#extend(4);
    this.#view.setFloat32(at, value, true);
  }

  /** UTF-8 after its length in bytes. */
  string(value: string): void {
    const at = this.#extend(8);
    const length = this.text(value);
    this.#view.setUint32(at, length, true);
  }

  /** Bare UTF-8. Returns its length in bytes. */
  text(value: string): number {
    const at = this.#extend(3 * value.length);
    const { written } = this.#encoder.encodeInto(value, this.#bytes.subarray(at));
    this.#length = at + written;
    return written;
  }

  padded(): Uint8Array {
    this.#extend(paddingAfter(this.#length));
    return this.#bytes.slice(0, this.#length);
  }

  /** Appends `count` zeros and returns where they start. It may replace the buffer and its view. */
  #extend(count: number): number {
    const start = this.#length;
    this.#length += count;
    if (this.#length > this.#bytes.length) {
      const larger = new Uint8Array(2 * this.#length);
      larger.set(this.#bytes);
      this.#bytes = larger;
      this.#view = new DataView(larger.buffer);
    }
    return start;
  }
}

export function count(key: string, value: number): MetadataEntry {
  return { key, type: "uint32", value };
}

export function real(key: string, value: number): MetadataEntry {
  return { key, type: "float32", value };
}
