// A template comes with a downloaded file, and must harm neither the caller nor the model.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tokenizerMetadata } from "../../web/lib/checkpoint/tokenizer.ts";
import { failure, fileWithTemplate, loadForTest, user } from "../support/chat-models.ts";
import { start } from "../support/cli.ts";
import { temporaryFolder } from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import { blankModel, packagedTokenizer, tokenizerFiles } from "../support/tokenizers.ts";

const loop = (count: number, body: string): string => `{% for i in range(${count}) %}${body}{% endfor %}`;
const grow = (count: number, first: string, next: string): string =>
  `{% set ns = namespace(x=${first}) %}${loop(count, `{% set ns.x = ${next} %}`)}`;
/** 2^19 characters, which one value may have. */
const LONG = grow(19, "'a'", "ns.x + ns.x");
const ENDLESS = loop(99999, loop(99999, "{{ i }}"));

const GREEDY: [template: string, cause: string][] = [
  [`${grow(27, "'a'", "ns.x + ns.x")}{{ ns.x | trim }}`, "characters"],
  [`${grow(40, "[1]", "[ns.x, ns.x]")}{{ ns.x }}`, "characters"],
  [`${grow(40, "[1]", "ns.x + ns.x")}`, "characters"],
  [`${grow(40, "1", "namespace(a=ns.x, b=ns.x)")}{{ ns.x }}`, "namespace"],
  [`${grow(5000, "[]", "[ns.x]")}{{ ns.x | tojson(indent=4) }}`, "deep"],
  [`${LONG}{{ ns.x.replace('a', ns.x) }}`, "characters"],
  [`${LONG}{{ ns.x | replace('a', ns.x) }}`, "characters"],
  [`${LONG}{% set other = ns.x['rep' + 'lace'] %}{{ other('', ns.x) }}`, "characters"],
  [`${LONG}{{ range(999) | join(ns.x) }}`, "characters"],
  [`${LONG}{% filter join(ns.x) %}${"a".repeat(999)}{% endfilter %}`, "characters"],
  [`${LONG}{{ ns.x.split('a') | length }}`, "steps"],
  [`${LONG}{{ (ns.x[:200000] + 'b' + ns.x[:200000]) in ns.x }}`, "characters"],
  [`${LONG}{{ ns.x.strip(ns.x) }}`, "characters"],
  [`${LONG}${loop(9999, "{% set ns.y = ns.x[::-1] %}")}`, "steps"],
  ["{{ 'a\\nb' | indent(500000000) }}", "characters"],
  ["{{ [[1]] | tojson(indent=100000000) }}", "characters"],
  [loop(50000, "a".repeat(9999)), "characters"],
  [ENDLESS, "steps"],
  [`{% set many = range(50000) %}{% for i in many %}{% for j in many %}{% endfor %}{% endfor %}`, "steps"],
  ["{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}", "steps"],
  ["{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "call stack"],
  [`{% macro f(${Array.from({ length: 99 }, (_, i) => `p${i}`)}) %}{% endmacro %}`, "parameters"],
  ["{{ range(9999999999) }}", "100000 items"],
];

test("a greedy template is stopped within a heap of 256 MB, and the model goes on", async () => {
  const source = GREEDY.map(([template], index) => `{% if which == ${index} %}${template}{% endif %}`).join(
    "",
  );
  const file = join(temporaryFolder(), "model.gguf");
  writeFileSync(file, new Uint8Array(await fileWithTemplate(`${source}fine`).arrayBuffer()));
  const script = `import { load } from "nextword";
    const model = await load(process.argv[1], { threads: 1 });
    const outcomes = [];
    for (let which = 0; which <= ${GREEDY.length}; which++) {
      const counting = model.countTokens([{ role: "user", content: "Hi" }], { templateVariables: { which } });
      outcomes.push(await counting.catch(({ name, code, message }) => ({ name, code, message })));
    }
    console.log(JSON.stringify(outcomes));`;
  const args = ["--max-old-space-size=256", "--input-type=module", "-e", script, file];
  const { stdout, stderr } = await start(process.execPath, args, ROOT).ended;
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual([
    ...GREEDY.map(([, cause]) => failure("unsupported", cause)),
    expect.any(Number),
  ]);
});

test("a template that is too long is refused", async () => {
  const model = await loadForTest(fileWithTemplate("a".repeat(2 ** 18 + 1)));
  await expect(model.generate([user("Hi")])).rejects.toMatchObject(
    failure("unsupported", "262144 characters"),
  );
});

test("an abort does not wait for the template", async () => {
  const model = await loadForTest(fileWithTemplate(`{{ started() }}${ENDLESS}`));
  const controller = new AbortController();
  // The timer can fire before the template's own error only if this thread is free while it runs.
  const started = (): void => void setTimeout(() => controller.abort(new Error("Enough")));
  const generating = model.generate([user("Hi")], {
    signal: controller.signal,
    templateVariables: { started },
  });
  await expect(generating).rejects.toThrow("Enough");
});

test("the limits grow with the chat, so a real template takes a long one", async () => {
  const model = await loadForTest(blankModel(tokenizerMetadata(tokenizerFiles(packagedTokenizer("qwen3")))));
  const turn = [user("Hi"), { role: "assistant" as const, content: "<think>a</think>b" }];
  const count = (turns: number): Promise<number> =>
    model.countTokens([...Array(turns).fill(turn).flat(), user("Hi")]);
  const [one, two] = [await count(1), await count(2)];
  expect(await count(5000)).toBe(one + 4999 * (two - one));
  expect(await model.countTokens([user("1".repeat(2e6))])).toBe((await model.countTokens([user("")])) + 2e6);
});
