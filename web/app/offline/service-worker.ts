// Keeps the page's files for offline use, and adds the headers that threads need. Models pass it by:
// the library has its own cache for them.
import { type CopyNews, cachePrefix, cachesNamed, copyChannel, hasCopy } from "./copies.ts";
import { isOwnFile, libraryFile, ownFile, saveOwnPage } from "./own-pages.ts";
import {
  fetchedOrSaved,
  files,
  isNeededHere,
  library,
  savedCopy,
  scope,
  version,
  type WorkerEvent,
  worker,
} from "./worker-scope.ts";

const CACHE_PREFIX = cachePrefix("page", scope);
const CACHE_NAME = CACHE_PREFIX + version;

let saving = Promise.resolve();

if (scope.endsWith("/")) serveSite();
else addSlash();

function serveSite(): void {
  worker.addEventListener("install", (event) => event.waitUntil(install()));
  worker.addEventListener("activate", (event) => event.waitUntil(worker.clients.claim().then(dropOldCaches)));
  worker.addEventListener("message", (event) => event.waitUntil(saveInTurn(event)));
  worker.addEventListener("fetch", (event) => {
    const { request } = event;
    if (request.method !== "GET" || !request.url.startsWith(scope)) return;
    const path = request.url.slice(scope.length).replace(/[?#].*/, "") || "index.html";
    if (isHashed(path)) event.respondWith(savedFirst(event, path).then(isolate));
    else if (files.includes(path)) event.respondWith(networkFirst(event, path).then(isolate));
    else if (library.includes(path)) event.respondWith(libraryFile(event, path));
    else if (isOwnFile(request)) event.respondWith(ownFile(event));
  });
}

/** The job of a second registration, for the site's address without its last slash. */
function addSlash(): void {
  worker.addEventListener("fetch", (event) => {
    const url = new URL(event.request.url);
    if (url.origin + url.pathname !== scope) return;
    url.pathname += "/";
    event.respondWith(Response.redirect(url));
  });
}

/** A first worker starts at once, since the page is waiting. An update must not replace a whole copy with less. */
async function install(): Promise<void> {
  if (worker.registration.active && (await hasCopy(scope))) await saveFiles();
  await worker.skipWaiting();
}

/** A page asks again with each file that it loads, and nothing should be downloaded twice. */
function saveInTurn(event: WorkerEvent): Promise<void> {
  saving = saving.then(() => saveAndTell(event));
  return saving;
}

async function saveAndTell({ data, source }: WorkerEvent): Promise<void> {
  const save = async (): Promise<void> => {
    await saveFiles();
    if (data !== "save") await saveOwnPage(source.url, data.used);
  };
  const news = await save().then(
    (): CopyNews => ({}),
    (error): CopyNews => ({ lack: error instanceof TypeError ? "network" : "storage" }),
  );
  copyChannel(scope).postMessage(news);
}

async function saveFiles(): Promise<void> {
  const cache = await caches.open(CACHE_NAME);
  const saved = new Set((await cache.keys()).map((request) => request.url));
  const missing = files.filter(
    (path) => isNeededHere(path) && !isSavedWhenUsed(path) && !saved.has(scope + path),
  );
  await cache.addAll(
    missing.map((path) => new Request(scope + path, { cache: isHashed(path) ? "default" : "no-cache" })),
  );
}

/** A first visit should cost little, and these are large. */
function isSavedWhenUsed(path: string): boolean {
  return isRecording(path) || path.startsWith("assets/decode-text-");
}

function isRecording(path: string): boolean {
  return path.endsWith(".nextword");
}

function isHashed(path: string): boolean {
  return path.startsWith("assets/");
}

/** The last version stays, because tabs that are still open may yet ask for its files. */
async function dropOldCaches(): Promise<void> {
  const older = (await cachesNamed(CACHE_PREFIX)).filter((name) => name !== CACHE_NAME);
  await Promise.all(older.slice(0, -1).map((name) => caches.delete(name)));
}

/** For files whose names hold a hash of their content. */
async function savedFirst(event: WorkerEvent, path: string): Promise<Response> {
  const saved = await savedCopy(event.request.url);
  if (saved) return saved;
  const fetched = fetch(event.request);
  // A page that the site's owner has edited names the scripts of an earlier release.
  if (isSavedWhenUsed(path) || !files.includes(path)) addToCopy(event, path, fetched);
  return fetched;
}

async function networkFirst(event: WorkerEvent, path: string): Promise<Response> {
  const saved = (await savedCopy(scope + path, CACHE_NAME)) ?? (await savedCopy(scope + path));
  // The library asks for a range of a recording, and a cache takes only whole answers.
  const fetched = fetch(isRecording(path) ? scope + path : event.request, { cache: "no-cache" });
  // The site's model can change while the page's files, and so this worker, stay the same.
  if (path === "site.json" || isRecording(path)) addToCopy(event, path, fetched);
  return fetchedOrSaved(fetched, saved);
}

/** A copy that the reader has deleted is not begun again. */
function addToCopy(event: WorkerEvent, path: string, fetched: Promise<Response>): void {
  const add = async (): Promise<void> => {
    const copy = (await fetched).clone();
    if (copy.ok && (await caches.has(CACHE_NAME)))
      await (await caches.open(CACHE_NAME)).put(scope + path, copy);
  };
  event.waitUntil(add().catch(() => undefined));
}

function isolate(response: Response): Response {
  if (response.status === 0) return response; // a redirect, which cannot be altered
  const headers = new Headers(response.headers);
  if (!headers.has("Cross-Origin-Opener-Policy")) headers.set("Cross-Origin-Opener-Policy", "same-origin");
  if (!headers.has("Cross-Origin-Embedder-Policy"))
    headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}
