// What the page and its service worker agree on. Several sites can share an origin, and with it their caches and
// channels, so every name holds the site's folder.

export type SaveTrouble = "storage" | "network";

/** Sent whenever the copies have changed, or an attempt to save has ended. */
export interface CopyNews {
  /** Why there may be no copy. */
  lack?: SaveTrouble | "erased";
}

/** What a page of the site's owner sends to be saved: the addresses of the files that it has loaded. */
export interface OwnPageUse {
  used: string[];
}

export function copyChannel(scope: string): BroadcastChannel {
  return new BroadcastChannel(`nextword-page ${scope}`);
}

/** A cache's name is this, and then the version of the build. */
export function cachePrefix(kind: "page" | "library", scope: string): string {
  return `nextword-${kind} ${scope} `;
}

/** Oldest first. */
export async function cachesNamed(prefix: string): Promise<string[]> {
  return (await caches.keys()).filter((name) => name.startsWith(prefix));
}

/** The page's files are saved all or none, so its index stands for them all. */
export async function hasCopy(scope: string): Promise<boolean> {
  return (
    (await caches.match(`${scope}index.html`, { ignoreVary: true }).catch(() => undefined)) !== undefined
  );
}
