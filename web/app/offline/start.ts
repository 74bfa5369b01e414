import { offlineCopy } from "./offline-copy.ts";

const SCRIPT = "./service-worker.js";
/** Past this, the page starts on one thread rather than keep the visitor waiting. */
const PATIENCE_MILLISECONDS = 1500;

/**
 * Starts the service worker, which keeps the page for offline use. On a host that sends no isolation
 * headers, a first visit reloads once so that the worker can add them. Await this before showing anything.
 */
export async function startOffline(): Promise<void> {
  let workers: ServiceWorkerContainer;
  try {
    workers = navigator.serviceWorker;
    void workers.ready.then((registration) => {
      offlineCopy.keepWith(registration);
      // An update brings a worker with files of its own.
      workers.addEventListener("controllerchange", () => offlineCopy.keepWith(registration));
      return coverBareAddress(workers).catch(() => undefined);
    });
  } catch {
    // Insecure origins, sandboxed frames and some private windows have no service workers.
    return offlineCopy.fail("storage");
  }

  const reloadHelps = needsReload(workers);
  const tookControl = new Promise<boolean>((resolve) => {
    workers.addEventListener("controllerchange", () => resolve(true));
    workers.register(SCRIPT).catch((error) => {
      offlineCopy.fail(error instanceof TypeError ? "network" : "storage");
      resolve(false);
    });
    setTimeout(() => resolve(false), PATIENCE_MILLISECONDS);
  });
  if (reloadHelps && (await tookControl)) {
    location.reload();
    await new Promise(() => undefined);
  }
}

/**
 * The site's address without its last slash lies outside the worker's folder. A host can allow a worker for it.
 * Otherwise, asking for it puts the host's redirect into the browser's HTTP cache, which also answers offline.
 */
async function coverBareAddress(workers: ServiceWorkerContainer): Promise<void> {
  const bare = new URL(".", location.href).pathname.slice(0, -1);
  if (!bare) return;
  const { headers } = await fetch(SCRIPT, { method: "HEAD" });
  if (headers.get("Service-Worker-Allowed") === bare) await workers.register(SCRIPT, { scope: bare });
  else await fetch(location.origin + bare, { redirect: "manual" });
}

/** A page that came from a reload never reloads itself, so there can be no loop. */
function needsReload({ controller }: ServiceWorkerContainer): boolean {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return !crossOriginIsolated && !controller && window === top && navigation?.type === "navigate";
}
