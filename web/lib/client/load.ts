import { isRecord } from "../../shared/json.ts";
import { builds, checksumsUrl, converterUrl, scriptUrls } from "../assets.ts";
import { checkPlatform } from "../platform.ts";
import { resolveSource } from "../sources/resolve.ts";
import type { FetchOptions, LoadOptions, Model, ModelSource, TableModel, Tokenizer } from "../types.ts";
import type { WireSource } from "../worker/loading.ts";
import type { LoadRequest } from "../worker/services.ts";
import { checkOptions, plainCopy } from "./checks.ts";
import { Connection } from "./connection.ts";
import { fetching, loading } from "./load-schemas.ts";
import { RemoteModel } from "./model.ts";
import * as schemas from "./schemas.ts";
import { RemoteTokenizer } from "./tokenizer.ts";
import { Vocabulary } from "./vocabulary.ts";

/** Loads a model into a worker of its own. */
export async function load(source: ModelSource, options?: LoadOptions): Promise<Model> {
  const checked = checkOptions(options, loading);
  const request = loadRequest(source, checked);
  const model = await inNewWorker(checked.signal, async (connection) => {
    const loaded = await connection.call("load", request, [checked.signal], checked.onProgress);
    // Only the end of its worker gives a shared memory back.
    if (!loaded) connection.close();
    return loaded && new RemoteModel(connection, loaded);
  });
  return model ?? load(source, { ...checked, threads: 1 });
}

/** Loads a model's tokenizer without its weights. A lone tokenizer.json will do. */
export async function loadTokenizer(source: ModelSource, options?: FetchOptions): Promise<Tokenizer> {
  const checked = checkOptions(options, fetching);
  const request = loadRequest(source, { ...checked, threads: 1 });
  return inNewWorker(checked.signal, async (connection) => {
    const spellings = await connection.call("loadTokenizer", request, [checked.signal], checked.onProgress);
    return new RemoteTokenizer({ connection, vocabulary: new Vocabulary(spellings) });
  });
}

/** What loading would cost, without fetching the weights. A draft model counts too. */
export async function probe(
  source: ModelSource,
  options?: LoadOptions,
): Promise<{ downloadBytes?: number; cached: boolean }> {
  const checked = checkOptions(options, loading);
  const { source: main, draft, options: wire } = loadRequest(source, checked);
  const files = [main, draft].flatMap((each) => (each && !("table" in each) ? [each] : []));
  if (files.length === 0) return { downloadBytes: 0, cached: false };
  const costs = await inNewWorker(checked.signal, async (connection) => {
    const probes = files.map((each) =>
      connection.call("probe", { source: each, options: wire }, [checked.signal]),
    );
    return Promise.all(probes).finally(() => connection.close());
  });
  const downloadBytes = costs.reduce((sum, cost) => sum + (cost.downloadBytes ?? Number.NaN), 0);
  return {
    ...(!Number.isNaN(downloadBytes) && { downloadBytes }),
    cached: costs.every((cost) => cost.cached),
  };
}

export function isTable(source: ModelSource): source is TableModel {
  return isRecord(source) && "table" in source;
}

function toWire(source: ModelSource, hubUrl: string | undefined): WireSource {
  if (!isTable(source)) return resolveSource(source, { hubUrl });
  schemas.table(source.table, "table");
  return { table: plainCopy(source.table) };
}

function loadRequest(source: ModelSource, given: LoadOptions): LoadRequest {
  const { signal, onProgress: _, hubUrl, draft, threads, simd, ...options } = given;
  signal?.throwIfAborted();
  checkPlatform();
  return {
    // A table has no work to share among threads.
    core: { builds: builds(), threads: isTable(source) ? 1 : threads, simd, deviceMemory: deviceMemory() },
    scripts: scriptUrls(),
    source: toWire(source, hubUrl),
    draft: draft === undefined ? undefined : toWire(draft, hubUrl),
    options: { ...options, converterUrl: converterUrl(), checksumsUrl: checksumsUrl() },
  };
}

/** iOS kills a tab at about 1.5 GB, where other systems fail an allocation. The rest is left for the page. */
function deviceMemory(): number | undefined {
  const { userAgent = "", maxTouchPoints = 0 } = globalThis.navigator ?? {};
  // An iPad calls itself a Mac, but no Mac has a touch screen.
  const isIos = /iPhone|iPad/.test(userAgent) || (userAgent.includes("Macintosh") && maxTouchPoints > 1);
  return isIos ? 1280 * 2 ** 20 : undefined;
}

/** The loads under way, each until it has its result or its worker has ended. */
const attempts = /* @__PURE__ */ new Map<Promise<unknown>, AbortSignal | undefined>();

function inNewWorker<T>(
  signal: AbortSignal | undefined,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  const connection = new Connection();
  const result = use(connection);
  const attempt: Promise<unknown> = result
    .catch(() => connection.closeGently())
    .then(() => attempts.delete(attempt));
  attempts.set(attempt, signal);
  return result;
}

/** An aborted load rejects at once, but its worker takes a moment to let go of the cache's files. */
export function abortedLoads(): Promise<unknown> {
  return Promise.all([...attempts].map(([attempt, signal]) => signal?.aborted && attempt));
}
