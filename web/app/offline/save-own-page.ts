// A site's offline.js. A page of the owner's includes it to be saved, whether or not the visitor opens the main page.
import { declined } from "../device/declined.ts";
import type { OwnPageUse } from "./copies.ts";

const SITE = import.meta.url.replace(/[^/]*$/, "");
/** What a page needs in order to show. Its data and its media may be of any size, and so are left out. */
const INITIATORS = ["script", "link", "css", "img", "other"];

async function keepSaved(workers: ServiceWorkerContainer): Promise<void> {
  await workers.register(`${SITE}service-worker.js`);
  const registration = await workers.ready;
  const used = new Set<string>();
  const save = (files: string[]): void => {
    if (!declined.has(SITE)) registration.active?.postMessage({ used: files } satisfies OwnPageUse);
  };
  // On a first visit, the page has loaded its files before the worker could see them.
  new PerformanceObserver((list) => {
    const added = (list.getEntries() as PerformanceResourceTiming[])
      .filter(({ name, initiatorType }) => name.startsWith(SITE) && INITIATORS.includes(initiatorType))
      .map(({ name }) => name)
      .filter((name) => !used.has(name));
    for (const name of added) used.add(name);
    if (added.length > 0) save(added);
  }).observe({ type: "resource", buffered: true });
  // An update brings a worker with a library of its own.
  workers.addEventListener("controllerchange", () => save([...used]));
}

Promise.resolve()
  .then(() => keepSaved(navigator.serviceWorker))
  .catch((error) =>
    console.warn("This page will not work offline, as its service worker did not start.", error),
  );
