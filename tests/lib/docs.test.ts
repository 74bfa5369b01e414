// The manual's JavaScript runs as it is printed, and its links lead somewhere.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { load } from "nextword";
import { expect, test, vi } from "vitest";
import { PASSAGE } from "../bench/prose.ts";
import { start } from "../support/cli.ts";
import { examples, MODEL_IN_EXAMPLE } from "../support/docs.ts";
import { temporaryFolder } from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import { realGguf } from "../support/real-models.ts";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs")).map((file) => `docs/${file}`),
].filter((file) => file.endsWith(".md"));

/** The examples that adapters/manual.test.ts and sampler-recipes.test.ts run. */
const RUN_ELSEWHERE = /"nextword\/(ai-sdk|openai|prompt-api)"|toolChoice|processLogits/;

/** Runs a page's examples in a project that depends on the package, and gives what they print. */
async function run(page: string, model: string): Promise<string[]> {
  const project = temporaryFolder();
  vi.stubEnv("NEXTWORD_MODEL_CACHE", join(project, "cache"));
  mkdirSync(join(project, "node_modules"));
  symlinkSync(ROOT, join(project, "node_modules/nextword"));
  symlinkSync(join(ROOT, "node_modules/zod"), join(project, "node_modules/zod"));
  writeFileSync(join(project, "book.txt"), PASSAGE.repeat(20));
  const printed: string[] = [];
  for (const example of examples(page, "js").filter((code) => !RUN_ELSEWHERE.test(code))) {
    const script = example.replaceAll(MODEL_IN_EXAMPLE, JSON.stringify(model));
    const args = ["--input-type=module", "-e", script];
    const { code, stdout, stderr } = await start(process.execPath, args, project).ended;
    expect(code, stderr).toBe(0);
    printed.push(stdout);
  }
  return printed;
}

test.for([
  ["README.md", [/^ time 0\.\d+\n.*It chose .+\n$/s]],
  ["docs/guide.md", [/^(" \w+" 0\.\d\d\n){5}It chose " \w+"\n$/]],
  [
    "docs/generating.md",
    [
      /^.* (length|eos) \d+\n.* -\d+\.\d+$/ms,
      /^model leaves 49152 tokens\ntopK leaves 5 tokens\n(The cat sat on the \w+\n){2}0\.\d+\n$/,
      /^1\d\d of 1\d\d tokens were cached/,
    ],
  ],
  ["docs/sampling.md", [/^\[ 'model 8', 'temperature 8', 'topP 4' \]\n$/, /^ B x 0\.36\n$/, /Perplexity/]],
  [
    "docs/structured.md",
    [
      /^shipping 0\.\d+\n$/,
      /A-4471.*price: 1299,/s,
      /species: '(cat|dog)',\s+age: \d+\s+}\n 1945\n$/,
      /Paris.*\n.*Rome/s,
    ],
  ],
  ["docs/autocomplete.md", [/^tes/, /^errow/]],
] as const)("the examples of %s run on the real model", async ([page, outputs], { skip }) => {
  const printed = await run(page, (await realGguf()) ?? skip());
  expect(printed).toEqual(outputs.map((output) => expect.stringMatching(output)));
});

test("as the manual says, the real model finishes a word, and goes on with a reply that was begun", async ({
  skip,
}) => {
  using model = await load((await realGguf()) ?? skip(), { threads: 1 });
  expect((await model.complete("Thank you very m"))[0].text).toMatch(/^uch/);
  const chat = [
    { role: "user", content: "What is the capital of France?" },
    { role: "assistant", content: "In one word, it is" },
  ] as const;
  const options = { continueFinalMessage: true, overflow: "drop-oldest", maxTokens: 2 } as const;
  const { text, usage } = await model.generate(chat, { ...options, temperature: 0 });
  expect(text).toMatch(/^ \S/);
  expect(await model.countTokens(chat, options)).toBe(usage.promptTokens);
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
  // In a block of code, a C++ lambda would look like a link.
  const prose = readFileSync(here, "utf8").replace(/^ *```.*?^ *```/gms, "");
  const links = [...prose.matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const file = path ? join(dirname(here), path) : here;
    return !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
