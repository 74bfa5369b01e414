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
    void workers.ready.then((registration) => registration.active?.postMessage("save"));
  } catch {
    return; // Insecure origins, sandboxed frames and some private windows have no service workers.
  }

  const reloadHelps = needsReload(workers);
  const tookControl = new Promise<boolean>((resolve) => {
    workers.addEventListener("controllerchange", () => resolve(true));
    workers.register("./service-worker.js").catch(() => resolve(false));
    setTimeout(() => resolve(false), PATIENCE_MILLISECONDS);
  });
  if (reloadHelps && (await tookControl)) {
    location.reload();
    await new Promise(() => undefined);
  }
}

/** A page that came from a reload never reloads itself, so there can be no loop. */
function needsReload({ controller }: ServiceWorkerContainer): boolean {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return !crossOriginIsolated && !controller && window === top && navigation?.type === "navigate";
}
