import { cacheUrl } from "../assets.ts";
import { cacheKey } from "../cache/key.ts";
import { DEFAULT_QUANTIZATION } from "../checkpoint/weight-types.ts";
import { importScript } from "../import-script.ts";
import { isRemote } from "../sources/place.ts";
import { resolveSource } from "../sources/resolve.ts";
import type { Cache } from "../types/cache.ts";
import { checkOptions } from "./checks.ts";
import { abortedLoads, isTable } from "./load.ts";
import { loading } from "./load-schemas.ts";

/** Generating needs none of this, so it loads on demand. */
async function loaded(): Promise<Omit<Cache, "identify">> {
  await abortedLoads();
  return (await importScript<typeof import("../cache/index.ts")>(cacheUrl())).cache;
}

/** The models and prompts that are stored on this device: in OPFS in a browser, and in a per-user folder in Node. */
export const cache: Cache = {
  identify(given, options) {
    const { hubUrl, quantize = DEFAULT_QUANTIZATION } = checkOptions(options, loading);
    const source = isTable(given) ? undefined : resolveSource(given, { hubUrl });
    return source && isRemote(source) ? { key: cacheKey(source, quantize), source: source.label } : undefined;
  },
  list: async () => (await loaded()).list(),
  unfinished: async () => (await loaded()).unfinished(),
  prompts: async () => (await loaded()).prompts(),
  delete: async (key) => (await loaded()).delete(key),
  clear: async () => (await loaded()).clear(),
};
