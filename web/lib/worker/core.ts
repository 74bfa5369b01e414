/** Picks the build of the core that this engine can run, and starts it. */
import type { MainModule, ThreadPool } from "#core";
import { hasRelaxedSimd, hasSimd } from "../../shared/simd.ts";
import { NextwordError } from "../errors.ts";
import { importScript } from "../import-script.ts";
import { canShareMemory, node } from "../platform.ts";
import type { Builds, Simd } from "../protocol.ts";
import { sameOriginScript } from "../same-origin.ts";
import { Fuse } from "./fuse.ts";

export interface CoreOptions {
  builds: Builds;
  threads?: number | undefined;
  simd?: Simd | undefined;
  /** In bytes, where the device allows less than WebAssembly does. */
  deviceMemory?: number | undefined;
}

export interface Core {
  module: MainModule;
  memory: WebAssembly.Memory;
  /** In bytes. */
  memoryLimit: number;
  /** Whether the memory is shared, and for that reason limited to less than usual. */
  capped: boolean;
  pool: ThreadPool;
  simd: Simd;
  /** Autocomplete and beam search trap until this has fetched their code. It tries again if it has failed. */
  loadSearches(): Promise<unknown>;
  /** Resolves if the module fails for good. */
  failed: Promise<NextwordError>;
}

interface CoreScript {
  default(settings: object): Promise<MainModule>;
}

const MAX_DEFAULT_THREADS = 8;
const PAGE_BYTES = 2 ** 16;
const INITIAL_PAGES = 64;
/** Room for a thread's stack. In Safari 26.2, a stack in memory that was added later would trap. */
const PAGES_PER_THREAD = 5;
const MAX_MEMORY = 2 ** 32;
const MIN_SHARED_MEMORY = 2 ** 29;

export async function startCore(options: CoreOptions): Promise<Core> {
  const simd = chooseSimd(options.simd);
  const wanted = options.threads ?? Math.min(coreCount(), MAX_DEFAULT_THREADS);
  const most = options.deviceMemory ?? MAX_MEMORY;
  const shared = wanted > 1 ? sharedMemory(most, wanted) : undefined;
  const threads = shared ? wanted : 1;
  const { memory, memoryLimit } = shared ?? newMemory(most, 1);
  const build = options.builds[`${shared ? "threaded" : "single"}-${simd}`];

  const [{ default: create }, compiled] = await Promise.all([
    importScript<CoreScript>(build.script),
    compile(build.wasm),
  ]);
  const fuse = new Fuse();
  let primary: WebAssembly.Exports;
  const module = await new Promise<MainModule>((resolve, reject) => {
    create({
      wasmMemory: memory,
      workerCount: threads - 1,
      mainScriptUrlOrBlob: shared && !node ? sameOriginScript(build.script) : undefined,
      instantiateWasm(imports: WebAssembly.Imports, done: (...made: unknown[]) => void): void {
        WebAssembly.instantiate(compiled, imports)
          .then((instance) => {
            primary = instance.exports;
            fuse.watchCalls(instance);
            done(instance, compiled);
          })
          .catch(reject);
      },
      onOutOfMemory(): never {
        const megabytes = Math.round(memory.buffer.byteLength / 2 ** 20);
        throw new NextwordError(
          "out-of-memory",
          `Memory ran out at ${megabytes} MB, which stopped the runtime. Load the model again, and give it less at once.`,
        );
      },
    }).then(resolve, reject);
  });
  if (shared) fuse.watchThreads();
  const pool = new module.ThreadPool(threads);
  let searches: Promise<unknown> | undefined;
  const loadSearches = (): Promise<unknown> =>
    (searches ??= compile(build.searches)
      // It fills its own places in the core's table of functions.
      .then((rest) => WebAssembly.instantiate(rest, { primary }))
      .catch((error: unknown) => {
        searches = undefined;
        throw error;
      }));
  return {
    module,
    memory,
    memoryLimit,
    capped: memoryLimit < most,
    pool,
    simd,
    loadSearches,
    failed: fuse.blown,
  };
}

function coreCount(): number {
  return node?.getBuiltinModule("node:os").availableParallelism() ?? navigator.hardwareConcurrency ?? 1;
}

function chooseSimd(wanted: Simd | undefined): Simd {
  if (typeof WebAssembly === "undefined") {
    throw new NextwordError(
      "environment",
      "WebAssembly is turned off here, as in a browser's lockdown mode.",
    );
  }
  const relaxed = hasRelaxedSimd();
  if (!hasSimd())
    throw new NextwordError("environment", "This browser lacks WebAssembly SIMD. Please update it.");
  if (wanted === "relaxed" && !relaxed) {
    throw new NextwordError(
      "unsupported",
      'This engine lacks relaxed SIMD. Leave out simd, or pass "plain".',
    );
  }
  return wanted ?? (relaxed ? "relaxed" : "plain");
}

function newMemory(memoryLimit: number, threads: number): Pick<Core, "memory" | "memoryLimit"> {
  const initial = INITIAL_PAGES + (threads - 1) * PAGES_PER_THREAD;
  try {
    const memory = new WebAssembly.Memory({
      initial,
      maximum: memoryLimit / PAGE_BYTES,
      shared: threads > 1,
    });
    return { memory, memoryLimit };
  } catch {
    throw new NextwordError(
      "out-of-memory",
      "There is no memory to start the runtime. Dispose of unused models.",
    );
  }
}

/** Shared memory reserves its maximum at once, and phones refuse a large one. So take the most on offer. */
function sharedMemory(most: number, threads: number): ReturnType<typeof newMemory> | undefined {
  if (!canShareMemory()) return undefined;
  for (let limit = MAX_MEMORY; limit >= MIN_SHARED_MEMORY; limit /= 2) {
    try {
      return newMemory(Math.min(limit, most), threads);
    } catch {
      // Try half as much; in the end, one thread with ordinary memory.
    }
  }
  return undefined;
}

async function compile(url: string): Promise<WebAssembly.Module> {
  const bytes = await readBinary(url);
  try {
    return await WebAssembly.compile(bytes);
  } catch (cause) {
    const reason = WebAssembly.validate(bytes)
      ? "WebAssembly is forbidden here. Add 'wasm-unsafe-eval' to script-src in the Content-Security-Policy."
      : `${url} is no WebAssembly file. The server may have sent a fallback page in its place.`;
    throw new NextwordError("environment", reason, { cause });
  }
}

async function readBinary(url: string): Promise<BufferSource> {
  try {
    if (node && url.startsWith("file:"))
      return await node.getBuiltinModule("node:fs/promises").readFile(new URL(url));
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return await response.arrayBuffer();
  } catch (cause) {
    const hint = "It must be reachable, and a Content-Security-Policy must allow it in connect-src.";
    throw new NextwordError("network", `Could not fetch ${url} (${(cause as Error).message}). ${hint}`, {
      cause,
    });
  }
}
