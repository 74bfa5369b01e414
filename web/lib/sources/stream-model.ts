import type { Draft, DraftFile } from "../cache/draft.ts";
import type { Conversion, Layout } from "../checkpoint/convert.ts";
import { DEFAULT_QUANTIZATION } from "../checkpoint/weight-types.ts";
import type { Progress } from "../types.ts";
import { Download } from "./download.ts";
import { Fetching, type StreamOptions } from "./fetching.ts";
import type { Folder, SourceFile } from "./folder.ts";
import { isRemoteFile } from "./http.ts";
import { readInTurn, sumOfSizes } from "./local-file.ts";
import { type GgufParts, locateModel, locateTokenizer } from "./locate.ts";
import { isRemote } from "./place.ts";
import type { ResolvedSource } from "./resolve.ts";
import { fromCacheOnly, hasCurrentEntry, readEntry, throughCache } from "./through-cache.ts";
import { relativesOf, twinAmong } from "./twins.ts";

export type { StreamOptions };

/** Takes GGUF bytes, and throws if they are no usable model. */
export interface ModelSink {
  /** A second call starts over: the file changed on the server, or the cached copy was damaged. */
  begin(totalBytes: number | undefined, converted?: Layout): void;
  /** The chunk is valid only during the call. */
  write(chunk: Uint8Array): void;
  /** Comes between the parts of a split file. */
  endPart(): void;
  finish(): void | Promise<void>;
}

export interface TokenizerSink {
  /** A second call starts over. */
  begin(): void;
  /** Returns true once it has the header. */
  write(chunk: Uint8Array): boolean;
  finish(): void;
}

/** Feeds `sink` the model as GGUF, from the cache if it is there. Nothing is cached unless finish() returns. */
export async function streamModel(
  source: ResolvedSource,
  options: StreamOptions,
  sink: ModelSink,
): Promise<{ cached: boolean }> {
  const fetching = new Fetching(source, options);
  const cached = await throughCache(fetching, {
    variant: options.quantize ?? DEFAULT_QUANTIZATION,
    fromCache: (parts) => streamCached(fetching, parts, sink),
    async fromSource(draft: Draft | undefined): Promise<(DraftFile | undefined)[][]> {
      const found = await locateModel(fetching.place);
      if (Array.isArray(found)) return streamGguf(fetching, found, sink, draft);
      await streamCheckpoint(fetching, found, sink, draft);
      return [];
    },
  });
  return { cached };
}

/** Feeds `sink` the start of a GGUF file that holds the source's tokenizer. */
export async function streamTokenizer(
  source: ResolvedSource,
  options: StreamOptions,
  sink: TokenizerSink,
): Promise<void> {
  const fetching = new Fetching(source, options);
  const feed = async (chunks: AsyncIterable<Uint8Array>): Promise<void> => {
    sink.begin();
    await fetching.pump(chunks, (chunk) => sink.write(chunk));
    sink.finish();
  };
  const fromCache = ([part = []]: GgufParts): Promise<void> => feed(readInTurn(part));

  if (options.cache !== "refresh" && (await fromCacheOnly(fetching, DEFAULT_QUANTIZATION, fromCache))) return;
  await throughCache(fetching, {
    variant: "tokenizer",
    fromCache,
    async fromSource(draft: Draft | undefined): Promise<[]> {
      const chunks = tokenizerChunks(fetching);
      await feed(draft?.saveConverted(chunks) ?? chunks);
      return [];
    },
  });
}

/** What loading would cost. It reads headers, but no weights. */
export async function probeSource(
  source: ResolvedSource,
  options: StreamOptions,
): Promise<{ downloadBytes?: number; cached: boolean }> {
  const fetching = new Fetching(source, options);
  try {
    const variant = options.quantize ?? DEFAULT_QUANTIZATION;
    if (await hasCurrentEntry(fetching, variant)) return { downloadBytes: 0, cached: true };
    const relatives = await relativesOf(fetching, variant);
    const listed = fetching.hub && (await fetching.checksums()).catalogEntry(fetching.hub)?.bytes;
    // Only the hub can tell whether a relative is a twin.
    const bytes =
      listed && relatives.length === 0
        ? listed
        : await measure(fetching).catch((error) => listed ?? Promise.reject(error));
    const downloadBytes = isRemote(source) && !twinAmong(relatives, fetching) ? bytes : 0;
    return downloadBytes === undefined ? { cached: false } : { downloadBytes, cached: false };
  } finally {
    fetching.http.close();
  }
}

async function measure(fetching: Fetching): Promise<number | undefined> {
  const found = await locateModel(fetching.place);
  if (Array.isArray(found)) {
    for (const file of found.flat()) fetching.noteOrigin(file);
    return announcedSize(found);
  }
  const { convertCheckpoint } = await fetching.converter();
  return (await convertCheckpoint(fetching.noting(found), { type: "stored" })).downloadBytes;
}

async function streamGguf(
  fetching: Fetching,
  files: GgufParts,
  sink: ModelSink,
  draft: Draft | undefined,
): Promise<(DraftFile | undefined)[][]> {
  for (const file of files.flat()) fetching.noteOrigin(file);
  if (await shareTwin(fetching, sink, draft)) return [];
  const parts: GgufParts = files.map(() => []);
  for (const [index, pieces] of files.entries()) {
    for (const piece of pieces) parts[index]?.push(await fetching.download(piece, draft));
  }
  await streamParts(fetching, parts, sink, phaseOf(fetching), announcedSize(files));
  return parts.map((pieces) => pieces.map((piece) => (piece instanceof Download ? piece.saved : undefined)));
}

function streamCached(fetching: Fetching, parts: GgufParts, sink: ModelSink): Promise<void> {
  return streamParts(fetching, parts, sink, "prepare", announcedSize(parts));
}

async function streamParts(
  fetching: Fetching,
  parts: GgufParts,
  sink: ModelSink,
  phase: Progress["phase"],
  total: number | undefined,
): Promise<void> {
  let loaded = 0;
  sink.begin(sumOfSizes(parts.flat().map((piece) => piece.size)));
  fetching.report(phase, 0, total);
  for (const [index, pieces] of parts.entries()) {
    if (index > 0) sink.endPart();
    await fetching.pump(readInTurn(pieces), (chunk) => {
      sink.write(chunk);
      loaded += chunk.length;
      fetching.report(phase, loaded, total);
    });
    await verify(pieces);
  }
  fetching.report(phase, loaded, loaded);
  await sink.finish();
}

async function streamCheckpoint(
  fetching: Fetching,
  folder: Folder,
  sink: ModelSink,
  draft: Draft | undefined,
): Promise<void> {
  const weights: SourceFile[] = [];
  const open = async (name: string): Promise<SourceFile | undefined> => {
    const file = await fetching.noting(folder).open(name);
    if (!file || !name.endsWith(".safetensors")) return file;
    weights.push(await fetching.download(file, draft));
    return weights.at(-1);
  };
  const onProgress = (loaded: number, total: number): void =>
    fetching.report(phaseOf(fetching), loaded, total);
  const type = fetching.options.quantize ?? DEFAULT_QUANTIZATION;
  const { convertCheckpoint, StaleTieError } = await fetching.converter();
  const conversion = await convertCheckpoint({ name: folder.name, open }, { type, onProgress });
  if (await shareTwin(fetching, sink, draft)) return;

  const send = ({ layout, size, downloadBytes, chunks }: Conversion): Promise<void> => {
    sink.begin(size, layout);
    onProgress(0, downloadBytes);
    return fetching.pump(draft?.saveConverted(chunks) ?? chunks, (chunk) => void sink.write(chunk));
  };
  // Only the weights show that a config is wrong to tie the head to the embedding.
  await send(conversion).catch((error: unknown) =>
    error instanceof StaleTieError ? send(error.corrected) : Promise.reject(error),
  );
  await verify(weights);
  onProgress(conversion.downloadBytes, conversion.downloadBytes);
  await sink.finish();
}

/** Uses the cache's copy, if it holds the same files under another name. Resolves to whether that worked. */
async function shareTwin(fetching: Fetching, sink: ModelSink, draft: Draft | undefined): Promise<boolean> {
  const relatives = await relativesOf(fetching, fetching.options.quantize ?? DEFAULT_QUANTIZATION);
  const twin = twinAmong(relatives, fetching);
  if (!twin || !draft) return false;
  if (await readEntry(fetching, twin, (parts) => streamCached(fetching, parts, sink)))
    draft.shared = twin.record.parts;
  return draft.shared !== undefined;
}

async function* tokenizerChunks(fetching: Fetching): AsyncIterable<Uint8Array> {
  const found = await locateTokenizer(fetching.place);
  if (Array.isArray(found)) {
    fetching.noteOrigin(found[0]?.[0]);
    yield* readInTurn(found[0] ?? []);
  } else {
    fetching.noteOrigin(await found.open("tokenizer.json"));
    yield await (await fetching.converter()).convertTokenizer(found);
  }
}

async function verify(files: readonly SourceFile[]): Promise<void> {
  for (const file of files) if (file instanceof Download) await file.verify();
}

function phaseOf({ source }: Fetching): Progress["phase"] {
  return isRemote(source) ? "download" : "prepare";
}

function announcedSize(parts: GgufParts): number | undefined {
  return sumOfSizes(parts.flat().map((piece) => (isRemoteFile(piece) ? piece.announcedSize : piece.size)));
}
