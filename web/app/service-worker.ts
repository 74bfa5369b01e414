// Keeps the page's files for offline use, and adds the headers that threads need. Models pass it by:
// the library has its own cache for them.
import { hasRelaxedSimd } from "../lib/simd.ts";

/** Filled in by the build: the page's files, and a hash of them all. */
declare const BUILD: { version: string; files: string[] };

interface WorkerEvent {
  readonly request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}

/** TypeScript cannot load the types of pages and of workers at once. */
const worker = globalThis as unknown as {
  readonly registration: ServiceWorkerRegistration;
  readonly clients: { claim(): Promise<void> };
  skipWaiting(): Promise<void>;
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
};

const { version, files } = BUILD;
const { scope } = worker.registration;
/** Several sites can share an origin, and with it their caches. */
const CACHE_PREFIX = `nextword-page ${scope} `;
const CACHE_NAME = CACHE_PREFIX + version;
const PATIENCE_MILLISECONDS = 2000;

worker.addEventListener("install", (event) => {
  // A first worker starts at once, since the page is waiting. An update must not replace a whole copy with less.
  const saved = worker.registration.active ? saveFiles() : Promise.resolve();
  event.waitUntil(saved.then(() => worker.skipWaiting()));
});

worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim().then(dropOldCaches)));

worker.addEventListener("message", (event) => event.waitUntil(saveFiles()));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(scope)) return;
  const path = request.url.slice(scope.length).replace(/[?#].*/, "") || "index.html";
  if (isHashed(path)) event.respondWith(savedFirst(request).then(isolate));
  else if (files.includes(path)) event.respondWith(networkFirst(event, path).then(isolate));
});

async function saveFiles(): Promise<void> {
  const cache = await caches.open(CACHE_NAME);
  const saved = new Set((await cache.keys()).map((request) => request.url));
  const missing = files.filter((path) => isSavedAhead(path) && !saved.has(scope + path));
  await cache.addAll(
    missing.map((path) => new Request(scope + path, { cache: isHashed(path) ? "default" : "no-cache" })),
  );
}

/** A first visit should cost little. A recording is saved when used, and relaxed SIMD needs no plain core. */
function isSavedAhead(path: string): boolean {
  return !isRecording(path) && !(/core-\w+-plain/.test(path) && hasRelaxedSimd());
}

function isRecording(path: string): boolean {
  return path.endsWith(".nextword");
}

function isHashed(path: string): boolean {
  return path.startsWith("assets/");
}

/** The last version stays, because tabs that are still open may yet ask for its files. */
async function dropOldCaches(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(CACHE_PREFIX) && name !== CACHE_NAME);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
}

/** For files whose names hold a hash of their content. */
async function savedFirst(request: Request): Promise<Response> {
  return (await caches.match(request.url, { ignoreVary: true }).catch(() => undefined)) ?? fetch(request);
}

/** A new deployment shows at once, while a server that is down, slow or failing leaves the saved copy. */
async function networkFirst(event: WorkerEvent, path: string): Promise<Response> {
  const options = { cacheName: CACHE_NAME, ignoreVary: true };
  const saved = await caches.match(scope + path, options).catch(() => undefined);
  // The library asks for a range of a recording, and a cache takes only whole answers.
  const fetched = fetch(isRecording(path) ? scope + path : event.request, { cache: "no-cache" });
  // The site's model can change while the page's files, and so this worker, stay the same.
  if (path === "site.json" || isRecording(path))
    event.waitUntil(saveCopy(path, fetched).catch(() => undefined));
  if (!saved) return fetched;

  const timeout = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MILLISECONDS));
  const response = await Promise.race([fetched.catch(() => undefined), timeout]);
  return !response || response.status >= 400 ? saved : response;
}

async function saveCopy(path: string, fetched: Promise<Response>): Promise<void> {
  const copy = (await fetched).clone();
  if (copy.ok) await (await caches.open(CACHE_NAME)).put(scope + path, copy);
}

function isolate(response: Response): Response {
  if (response.status === 0) return response; // a redirect, which cannot be altered
  const headers = new Headers(response.headers);
  if (!headers.has("Cross-Origin-Opener-Policy")) headers.set("Cross-Origin-Opener-Policy", "same-origin");
  if (!headers.has("Cross-Origin-Embedder-Policy"))
    headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}
