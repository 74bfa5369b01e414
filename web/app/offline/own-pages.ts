// A site's owner can put pages of their own beside ours, which use the library in nextword/. Most visitors open
// none, so the library is saved when a page first uses it, together with that page. A page that includes
// offline.js also has its own files saved. Their headers stay as they are.
import { cachePrefix, cachesNamed, copyChannel, hasCopy } from "./copies.ts";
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

const PREFIX = cachePrefix("library", scope);
const LIBRARY_CACHE = PREFIX + version;
const PAGES_CACHE = `${PREFIX}pages`;
/** Every entry of the library imports this one. */
const INDEX = "nextword/index.js";
/** The detector of encodings is larger than all the rest, and only pages that run studies import it. */
const DETECTOR = "nextword/decode-text.js";

export async function libraryFile(event: WorkerEvent, path: string): Promise<Response> {
  if (path === INDEX) event.waitUntil(saveFor(event.clientId).catch(() => undefined));
  if (path === DETECTOR) event.waitUntil(saveDetector().catch(() => undefined));
  const saved = await savedCopy(scope + path);
  return fetchedOrSaved(fetch(event.request), saved);
}

export function isOwnFile({ mode, destination }: Request): boolean {
  return mode === "navigate" || ["script", "style", "image", "font"].includes(destination);
}

export async function ownFile({ request }: WorkerEvent): Promise<Response> {
  const url = request.mode === "navigate" ? withoutQuery(request.url) : request.url;
  const saved = await savedCopy(url, PAGES_CACHE);
  return fetchedOrSaved(fetch(request), saved);
}

export async function saveOwnPage(url: string, used: string[]): Promise<void> {
  await saveLibrary();
  if (used.includes(scope + DETECTOR)) await saveDetector();
  const cache = await caches.open(PAGES_CACHE);
  const own = used.filter((file) => ![...files, ...library].includes(withoutQuery(file).slice(scope.length)));
  // A missing image must not cost the page its copy.
  await Promise.allSettled(own.map((file) => cache.add(file)));
  await cache.add(withoutQuery(url));
}

async function saveFor(clientId: string): Promise<void> {
  if (!(await hasCopy(scope))) return;
  const client = await worker.clients.get(clientId);
  await saveLibrary();
  if (client?.type === "window") await (await caches.open(PAGES_CACHE)).add(withoutQuery(client.url));
  copyChannel(scope).postMessage({});
}

/** All of it, since it loads parts on demand, and files of two versions do not work together. */
async function saveLibrary(): Promise<void> {
  if (await savedCopy(scope + INDEX, LIBRARY_CACHE)) return;
  const usesDetector = (await savedCopy(scope + DETECTOR)) !== undefined;
  const requests = library
    .filter((path) => isNeededHere(path) && (path !== DETECTOR || usesDetector))
    .map((path) => new Request(scope + path, { cache: "no-cache" }));
  await (await caches.open(LIBRARY_CACHE)).addAll(requests);
  for (const name of await cachesNamed(PREFIX)) {
    if (name !== LIBRARY_CACHE && name !== PAGES_CACHE) await caches.delete(name);
  }
}

async function saveDetector(): Promise<void> {
  if (!(await hasCopy(scope)) || (await savedCopy(scope + DETECTOR, LIBRARY_CACHE))) return;
  await (await caches.open(LIBRARY_CACHE)).add(new Request(scope + DETECTOR, { cache: "no-cache" }));
}

function withoutQuery(url: string): string {
  return url.replace(/[?#].*/, "");
}
