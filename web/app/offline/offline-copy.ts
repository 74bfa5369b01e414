import { Store } from "../../elements/state/store.ts";
import { declined } from "../device/declined.ts";
import { type CopyNews, cachePrefix, cachesNamed, copyChannel, hasCopy, type SaveTrouble } from "./copies.ts";

/** Whether there is a copy, or else why not. */
export type CopyState = "saved" | "saving" | "erased" | "insecure" | SaveTrouble;

const SCOPE = new URL(".", location.href).href;

/** The service worker's copy of the page, as the caches really hold it. */
class OfflineCopy extends Store {
  bytes = 0;
  #saved = false;
  #lack: CopyNews["lack"] = declined.has(SCOPE) ? "erased" : undefined;
  #registration?: ServiceWorkerRegistration;
  #looking = Promise.resolve();
  readonly #channel = copyChannel(SCOPE);

  constructor() {
    super();
    this.#channel.addEventListener("message", ({ data }: MessageEvent<CopyNews>) => this.#look(data));
  }

  get state(): CopyState {
    if (this.#saved) return "saved";
    return isSecureContext ? (this.#lack ?? "saving") : "insecure";
  }

  /** Has a service worker that has just started save the page, unless the reader has deleted the copy. */
  keepWith(registration: ServiceWorkerRegistration): void {
    this.#registration = registration;
    if (!declined.has(SCOPE)) registration.active?.postMessage("save");
    void this.#look();
  }

  /** Notes that no service worker will start. */
  fail(lack: SaveTrouble): void {
    void this.#look({ lack });
  }

  save(): void {
    declined.remove(SCOPE);
    if (!this.#registration) return;
    this.#lack = undefined;
    this.keepWith(this.#registration);
    this.notify();
  }

  /** The service worker stays, for the headers that threads need. */
  async erase(): Promise<void> {
    declined.add(SCOPE);
    for (const name of await cacheNames().catch(() => [])) await caches.delete(name);
    const news: CopyNews = { lack: "erased" };
    this.#channel.postMessage(news);
    await this.#look(news);
  }

  #look(news?: CopyNews): Promise<void> {
    this.#looking = this.#looking.then(async () => {
      try {
        [this.#saved, this.bytes] = await Promise.all([hasCopy(SCOPE), savedBytes()]);
      } catch {
        this.#saved = false;
      }
      if (news) this.#lack = news.lack;
      this.notify();
    });
    return this.#looking;
  }
}

async function cacheNames(): Promise<string[]> {
  const kinds = ["page", "library"] as const;
  return (await Promise.all(kinds.map((kind) => cachesNamed(cachePrefix(kind, SCOPE))))).flat();
}

async function savedBytes(): Promise<number> {
  let bytes = 0;
  for (const cacheName of await cacheNames()) {
    for (const response of await (await caches.open(cacheName)).matchAll())
      bytes += (await response.blob()).size;
  }
  return bytes;
}

export const offlineCopy: OfflineCopy = new OfflineCopy();
