// What the parts of the service worker have in common.
import { hasRelaxedSimd } from "../../shared/simd.ts";
import type { OwnPageUse } from "./copies.ts";

/** Filled in by the build: the files of the page and of the library, and a hash of them all. */
declare const BUILD: { version: string; files: string[]; library: string[] };

export interface WorkerEvent {
  readonly request: Request;
  readonly clientId: string;
  readonly data: "save" | OwnPageUse;
  readonly source: { url: string };
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Response | Promise<Response>): void;
}

/** TypeScript cannot load the types of pages and of workers at once. */
export const worker = globalThis as unknown as {
  readonly registration: ServiceWorkerRegistration;
  readonly clients: {
    claim(): Promise<void>;
    get(id: string): Promise<{ url: string; type: string } | undefined>;
  };
  skipWaiting(): Promise<void>;
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
};

export const { version, files, library } = BUILD;
export const { scope } = worker.registration;

const PATIENCE_MILLISECONDS = 2000;

/** An engine with relaxed SIMD needs no plain core. */
export function isNeededHere(path: string): boolean {
  return !(/(core|searches)-\w+-plain/.test(path) && hasRelaxedSimd());
}

export function savedCopy(url: string, cacheName?: string): Promise<Response | undefined> {
  return caches.match(url, { cacheName, ignoreVary: true }).catch(() => undefined);
}

/** A new deployment shows at once, while a server that is down, slow or failing leaves the saved copy. */
export async function fetchedOrSaved(
  fetched: Promise<Response>,
  saved: Response | undefined,
): Promise<Response> {
  if (!saved) return fetched;
  const timeout = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS));
  const response = await Promise.race([fetched.catch(() => undefined), timeout]);
  return !response || response.status >= 400 ? saved : response;
}
