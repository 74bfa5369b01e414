const wrappers = new Map<string, string>();

/** A worker's script must have the page's origin. One from a CDN gets a local wrapper that imports it. */
export function sameOriginScript(url: string): string {
  if (new URL(url).origin === globalThis.origin) return url;
  const wrapper =
    wrappers.get(url) ??
    URL.createObjectURL(new Blob([`import ${JSON.stringify(url)};`], { type: "text/javascript" }));
  wrappers.set(url, wrapper);
  return wrapper;
}
