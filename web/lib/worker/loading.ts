/** Streams a source's bytes into the core. */
import type { Loader, Model, Tokenizer, TokenizerLoader } from "#core";
import type { Call, CoreLoadOptions } from "../protocol.ts";
import type { ResolvedSource } from "../sources/resolve.ts";
import { streamModel, streamTokenizer } from "../sources/stream-model.ts";
import type { LoadOptions, ModelInfo, Progress, TableModel } from "../types.ts";
import type { Core } from "./core.ts";
import { unwrap } from "./unwrap.ts";

export type WireSource = ResolvedSource | TableModel;
export type WireLoadOptions = Pick<LoadOptions, "cache" | "hubToken" | "quantize"> &
  CoreLoadOptions & { converterUrl: string };

/** Each piece is copied into the core's memory, which never shrinks. */
const PIECE_BYTES = 1 << 20;

function* pieces(chunk: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < chunk.length; start += PIECE_BYTES)
    yield chunk.subarray(start, start + PIECE_BYTES);
}

export function storedType({ quantize, precision }: WireLoadOptions): LoadOptions["quantize"] | "stored" {
  return quantize ?? (precision === "f32" ? "stored" : undefined);
}

export async function loadModel(
  core: Core,
  source: WireSource,
  options: WireLoadOptions,
  { signal, emit }: Call<Progress>,
): Promise<{ model: Model; cached: boolean; info?: Partial<ModelInfo> }> {
  if ("table" in source)
    return { model: unwrap(core.module.makeTable(source.table, options)), cached: false };

  let loader!: Loader;
  let model!: Model;
  const streaming = { ...options, quantize: storedType(options), signal, onProgress: emit };
  const { cached } = await streamModel(source, streaming, core.quantize, {
    begin(fileSize): void {
      loader?.delete();
      loader = new core.module.Loader({ ...options, fileSize, memoryLimit: core.memoryLimit }, core.pool);
    },
    write(chunk): void {
      for (const piece of pieces(chunk)) unwrap(loader.feed(piece));
    },
    endPart: (): void => unwrap(loader.endPart()),
    finish(): void {
      model = unwrap(loader.finish());
    },
  });
  loader.delete();
  return { model, cached };
}

export async function loadTokenizer(
  core: Core,
  source: WireSource,
  options: WireLoadOptions,
  { signal, emit }: Call<Progress>,
): Promise<Tokenizer> {
  if ("table" in source) return unwrap(core.module.makeTable(source.table, {})).tokenizer();

  let loader!: TokenizerLoader;
  let tokenizer!: Tokenizer;
  const streaming = { ...options, signal, onProgress: emit };
  await streamTokenizer(source, streaming, {
    begin(): void {
      loader?.delete();
      loader = new core.module.TokenizerLoader();
    },
    write: (chunk) => [...pieces(chunk)].some((piece) => unwrap(loader.feed(piece))),
    finish(): void {
      tokenizer = unwrap(loader.finish());
    },
  });
  loader.delete();
  return tokenizer;
}
