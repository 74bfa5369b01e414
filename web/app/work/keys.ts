/**
 * What a key in `localStorage` says of its value, as in `nextword.lesson.v2.8/demo/`: the kind's name and version,
 * an id, and the site's folder. The `Format` of each kind says what its value holds.
 */
export interface WorkKey {
  name: string;
  version: number;
  /** The site's folder. It is empty for work that all sites of an origin share. */
  site: string;
  /** Tells apart the records of a kind that has many. */
  id: string;
  /** Marks a copy that was kept when two tabs changed one record at once. */
  aside: string;
}

const KEY = /^nextword\.([a-z-]+)\.v(\d+)(?:\.([\w-]+))?(?:~(\w+))?(\/.*)?$/;

export function printKey({ name, version, id, aside, site }: WorkKey): string {
  return `nextword.${name}.v${version}${id && `.${id}`}${aside && `~${aside}`}${site}`;
}

export function parseKey(text: string): WorkKey | undefined {
  const [, name, version, id = "", aside = "", site = ""] = KEY.exec(text) ?? [];
  return name ? { name, version: Number(version), id, aside, site } : undefined;
}

export function thisSite(): string {
  return new URL(".", location.href).pathname;
}

/** Each record looks for its key, and there may be hundreds. So one listing serves until the running task ends. */
let listing: WorkKey[] | undefined;

/** The keys of this site's work, newest version first. Throws if the browser refuses storage. */
export function storedKeys(): WorkKey[] {
  if (listing) return listing;
  const sites = ["", thisSite()];
  const keys = Object.keys(localStorage)
    .flatMap((key) => parseKey(key) ?? [])
    .filter(({ site }) => sites.includes(site));
  listing = keys.sort((a, b) => b.version - a.version);
  queueMicrotask(() => {
    listing = undefined;
  });
  return listing;
}

/** `null` removes the key. */
export function store(key: WorkKey, text: string | null): void {
  listing = undefined;
  if (text === null) localStorage.removeItem(printKey(key));
  else localStorage.setItem(printKey(key), text);
}

/** A name that no other tab picks. */
export function freshId(): string {
  return Date.now().toString(36) + Math.random().toString(36).slice(2, 8);
}

/** Reads which record of a kind this tab has open, after setting it if an id is given. It outlasts a reload. */
export function tabsChoice({ name }: { name: string }, id?: string): string | undefined {
  const key = `nextword.open-${name}.v1${thisSite()}`;
  try {
    if (id !== undefined) sessionStorage.setItem(key, id);
    return sessionStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}
