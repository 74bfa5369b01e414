import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./paths.ts";

/** The code blocks in one language of a page such as "docs/api.md". */
export function examples(page: string, language: string): string[] {
  const blocks = readFileSync(join(ROOT, page), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms);
  return [...blocks].flatMap(([, name, code = ""]) => (name === language ? [code] : []));
}
