/** One face for the workers of browsers and of Node. */
import { missingAssets, workerUrl } from "../assets.ts";
import { NextwordError } from "../errors.ts";
import { canShareMemory, checkPlatform, node } from "../platform.ts";
import type { Reply, Request, Stopped } from "../protocol.ts";
import { sameOriginScript } from "../same-origin.ts";

const ASKING_MILLISECONDS = 5000;

export interface WorkerPort {
  post(request: Request, transfer?: ArrayBuffer[]): void;
  /** Node exits by itself unless a worker is busy. */
  setBusy(busy: boolean): void;
  terminate(): void;
}

export interface WorkerListener {
  onReply(reply: Reply | Stopped): void;
  onFailure(error: NextwordError): void;
}

export function spawnWorker(listener: WorkerListener): WorkerPort {
  checkPlatform();
  const port = node ? spawnInNode(node, listener) : spawnInBrowser(listener);
  return canShareMemory() ? withCountedRequests(port) : port;
}

/** So a busy worker sees at once that it is wanted. */
function withCountedRequests(port: WorkerPort): WorkerPort {
  const unread = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  port.post({ unread });
  return {
    ...port,
    post(request, transfer): void {
      port.post(request, transfer);
      Atomics.add(unread, 0, 1);
    },
  };
}

function spawnInNode(process: NodeJS.Process, { onReply, onFailure }: WorkerListener): WorkerPort {
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  // Flags such as --input-type are meant for the main script, and would stop a worker.
  const worker = new Worker(new URL(workerUrl()), { execArgv: [] });
  worker.on("message", onReply);
  worker.on("error", (cause: Error) => {
    onFailure(new NextwordError("environment", `The worker stopped: ${cause.message}`, { cause }));
  });
  return {
    post: (request, transfer) => worker.postMessage(request, transfer),
    setBusy: (busy) => (busy ? worker.ref() : worker.unref()),
    terminate: () => void worker.terminate(),
  };
}

function spawnInBrowser({ onReply, onFailure }: WorkerListener): WorkerPort {
  const url = workerUrl();
  let worker: Worker;
  let script = url;
  const refusal = (cause: unknown): NextwordError => {
    const allowed =
      script === url ? "'self' in worker-src" : "blob: in worker-src, and its origin in script-src";
    const hint =
      cause instanceof TypeError && cause.message.includes("Trusted")
        ? "The Content-Security-Policy has require-trusted-types-for, so it needs a default policy that allows this URL."
        : `It must be reachable, and a Content-Security-Policy must allow ${allowed}.`;
    const isolation = globalThis.crossOriginIsolated
      ? " If the page has a Cross-Origin-Embedder-Policy header, this script needs it too."
      : "";
    return new NextwordError("environment", `Could not start the worker ${url}. ${hint}${isolation}`, {
      cause,
    });
  };
  try {
    script = sameOriginScript(url);
    worker = new Worker(script, { type: "module", name: "nextword" });
  } catch (cause) {
    throw refusal(cause);
  }
  worker.onmessage = ({ data }): void => onReply(data);
  worker.onerror = (event): void => {
    event.preventDefault();
    if (event.message) onFailure(new NextwordError("environment", `The worker stopped: ${event.message}`));
    else void absence(url).then((error) => onFailure(error ?? refusal(event)));
  };
  return {
    post: (request, transfer = []) => worker.postMessage(request, transfer),
    setBusy: () => undefined,
    terminate: () => worker.terminate(),
  };
}

/** A worker's error event does not say why it failed to start, so this asks the server. */
async function absence(url: string): Promise<NextwordError | undefined> {
  const response = await fetch(url, { signal: AbortSignal.timeout(ASKING_MILLISECONDS) }).catch(
    () => undefined,
  );
  const isPage = response?.headers.get("content-type")?.startsWith("text/html");
  if (!response || (response.ok && !isPage)) return undefined;
  return missingAssets(`${url} gives ${response.ok ? "an HTML page" : `HTTP ${response.status}`}`);
}
