import { isGgufName } from "../sources/locate.ts";
import { decodeLeniently, type UrlSource } from "../sources/resolve.ts";

/** `variant` tells apart what can be made of one source: a checkpoint in some type, or a "tokenizer". */
export function cacheKey({ url }: UrlSource, variant: string): string {
  const name = decodeLeniently(new URL(url).pathname.split("/").at(-1) ?? "");
  return variant !== "tokenizer" && isGgufName(name) ? url : `${url}#${variant}`;
}
