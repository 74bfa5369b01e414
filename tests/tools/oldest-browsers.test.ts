// The manual's oldest browsers, against MDN's data on what the source names. tsconfig.json's `lib` guards the language.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { CompatData, CompatStatement, Identifier } from "@mdn/browser-compat-data";
import { expect, test } from "vitest";
import { sourceFiles } from "../../.ci/lint.mjs";
import { ROOT } from "../support/paths.ts";

const mdn: CompatData = createRequire(import.meta.url)("@mdn/browser-compat-data");
const BROWSERS = ["chrome", "firefox", "safari"] as const;

/** The code does without these where they are missing, or has its own by that name. */
const OPTIONAL = [
  ".getComposedRanges(",
  "Symbol.dispose",
  "new Scheduler(",
  "new LanguageModel(",
  "LanguageModel.create",
  ".measureContextUsage(",
];

/** The version of each browser that first had a feature. */
function since({ support }: CompatStatement): number[] {
  return BROWSERS.map((browser) => {
    const ways = [support[browser] ?? []]
      .flat()
      .filter((way) => !(way.flags || way.prefix || way.alternative_name));
    return Math.min(...ways.map((way) => Number(String(way.version_added).replace("≤", "")) || Infinity));
  });
}

function membersOf(owner: Identifier): [string, Identifier][] {
  return Object.entries(owner).filter(([name]) => name !== "__compat") as [string, Identifier][];
}

/** How a feature is spelled in source. Methods of one word are left out, as any class may have them. */
const features = new Map<string, number[]>();
function note(spelling: string, { __compat }: Identifier): void {
  if (!__compat) return;
  const others = features.get(spelling);
  features.set(
    spelling,
    since(__compat).map((version, i) => Math.min(version, others?.[i] ?? Infinity)),
  );
}
for (const [owner, members] of [...membersOf(mdn.api), ...membersOf(mdn.javascript.builtins)]) {
  note(`new ${owner}(`, members);
  for (const [key, member] of membersOf(members)) {
    const name = key.replace("_static", "");
    note(`${owner}.${name}`, member);
    if (/^[a-z]+[A-Z]/.test(name)) note(`.${name}(`, member);
  }
}
for (const [name, member] of membersOf(mdn.css.types.color)) if (name.includes("-")) note(`${name}(`, member);

const SPELLINGS = [/\b[A-Z]\w+\.\w+/g, /\bnew [A-Z]\w+\(/g, /\.\w+\(/g, /\b[a-z]+-[a-z]+\(/g];

function tooNew(source: string, oldest: number[]): string[] {
  const code = source.replace(/\/\*\*.*?\*\/|\/\/ [^\n]*/gs, "");
  const named = new Set(SPELLINGS.flatMap((pattern) => code.match(pattern) ?? []));
  return [...named].filter(
    (name) => !OPTIONAL.includes(name) && features.get(name)?.some((version, i) => version > oldest[i]),
  );
}

test("what is too new is noticed", () => {
  const source =
    "AbortSignal.any([]); menu.showPopover(); list.findLast(f); css`color: light-dark(red, tan)`";
  expect(tooNew(source, [123, 125, 16.4])).toEqual(["AbortSignal.any", ".showPopover(", "light-dark("]);
});

// The limits come from the `v` flag of regular expressions, from `AbortSignal.any`, and for the elements from
// `light-dark()`, popovers and `Intl.Segmenter`.
test.for([
  ["The library", ["lib"]],
  ["The adapters", ["adapters"]],
  ["The elements", ["dom", "autocomplete", "elements", "study", "app"]],
] as const)("%s: nothing is newer than docs/deploying.md says", ([row, folders]) => {
  const manual = readFileSync(join(ROOT, "docs/deploying.md"), "utf8").split("\n");
  const oldest =
    manual
      .find((line) => line.startsWith(`| ${row}`))
      ?.split("|")
      .slice(2, 5)
      .map(Number) ?? [];
  expect(oldest.filter((version) => version > 0)).toHaveLength(BROWSERS.length);
  const files = sourceFiles(
    folders.map((folder) => `web/${folder}`),
    /\.(ts|css)$/,
  );
  const found = files.flatMap((file) =>
    tooNew(readFileSync(join(ROOT, file), "utf8"), oldest).map((name) => `${file}: ${name}`),
  );
  expect(found).toEqual([]);
});
