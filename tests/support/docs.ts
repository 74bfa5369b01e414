import { readFileSync } from "node:fs";
import { join } from "node:path";
import catalog from "../../models/catalog.json" with { type: "json" };
import { ROOT } from "./paths.ts";

/** The code blocks in one language of a page such as "docs/guide.md". */
export function examples(page: string, language: string): string[] {
  const blocks = readFileSync(join(ROOT, page), "utf8").matchAll(/^```(\w+)\n(.*?)^```/gms);
  return [...blocks].flatMap(([, name, code = ""]) => (name === language ? [code] : []));
}

/** The first of those blocks that holds `part`. */
export function exampleWith(page: string, language: string, part: string): string {
  const example = examples(page, language).find((code) => code.includes(part));
  if (!example) throw new Error(`${page} has no ${language} example with ${part}.`);
  return example;
}

/** The headers that the manual gives together with this one. */
export function headersWith(name: string): Record<string, string> {
  const lines = exampleWith("docs/deploying.md", "http", name).trim().split("\n");
  return Object.fromEntries(lines.map((line) => line.split(": ")));
}

const NAMES = catalog.models.map(({ name }) => name).join("|");
/** A model that an example would download, or the file that the guide converts. */
export const MODEL_IN_EXAMPLE = new RegExp(`"(hf:[^"]+|\\./smol\\.gguf|${NAMES})"`, "g");
