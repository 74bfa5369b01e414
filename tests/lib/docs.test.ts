// The manual's JavaScript runs as it is printed, and its links lead somewhere.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { PASSAGE } from "../bench/prose.ts";
import { start } from "../support/cli.ts";
import { examples } from "../support/docs.ts";
import { temporaryFolder } from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import { realGguf } from "../support/real-models.ts";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((file) => `docs/${file}`)].filter((file) =>
  file.endsWith(".md"),
);

/** Runs a page's examples in a project that depends on the package, and gives what they print. */
async function run(page: string, model = ""): Promise<string> {
  const project = temporaryFolder();
  vi.stubEnv("NEXTWORD_MODEL_CACHE", join(project, "cache"));
  mkdirSync(join(project, "node_modules"));
  symlinkSync(ROOT, join(project, "node_modules/nextword"));
  writeFileSync(join(project, "book.txt"), PASSAGE.repeat(20));
  let printed = "";
  for (const example of examples(page, "js")) {
    const script = example.replaceAll(/"hf:[^"]+"/g, JSON.stringify(model));
    const args = ["--input-type=module", "-e", script];
    const { code, stdout, stderr } = await start(process.execPath, args, project).ended;
    expect(code, stderr).toBe(0);
    printed += stdout;
  }
  return printed;
}

test.for([
  ["README.md", /^ \w+ -\d+\.\d+$/m],
  ["docs/api.md", /'uch/],
  ["docs/autocomplete.md", /^tes.*\nerrow/],
  ["docs/constraints.md", /^shipping 0\.\d+\n.*A-4471.*price: 1299,/s],
  ["docs/reuse.md", /^1\d\d of 1\d\d tokens were cached/],
  ["docs/study.md", /Perplexity/],
] as const)("the examples of %s run on the real model", async ([page, output], { skip }) => {
  expect(await run(page, (await realGguf()) ?? skip())).toMatch(output);
});

test("the example of docs/decoding.md prints what it says", async () => {
  expect(await run("docs/decoding.md")).toBe("[ 'model 8', 'temperature 8', 'topP 4' ]\n");
});

function anchorsOf(file: string): string[] {
  const headings = readFileSync(file, "utf8").matchAll(/^#+ (.*)$/gm);
  return [...headings].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test.each(PAGES)("the links of %s lead to a file and a heading", (page) => {
  const here = join(ROOT, page);
  const links = [...readFileSync(here, "utf8").matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const file = path ? join(dirname(here), path) : here;
    return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
