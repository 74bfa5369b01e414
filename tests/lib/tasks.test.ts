// classify() and extract(): what holds for any model, and a few answers of the real one.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { load, type Model } from "nextword";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { matches } from "../../web/lib/constraint/dfa.ts";
import { MAX_STEPS, withSteps } from "../../web/lib/constraint/limits.ts";
import { workedExample } from "../../web/lib/tasks/lesson.ts";
import { numbersIn } from "../../web/lib/tasks/numbers.ts";
import { planFor } from "../../web/lib/tasks/plan.ts";
import { runsOf } from "../../web/lib/tasks/runs.ts";
import { firstWithin, mentionsIn } from "../../web/lib/tasks/words.ts";
import { parseJson, stringifyJson } from "../../web/shared/json.ts";
import { failure } from "../support/chat-models.ts";
import { start } from "../support/cli.ts";
import { temporaryFolder } from "../support/model-host.ts";
import { ROOT } from "../support/paths.ts";
import { realGguf } from "../support/real-models.ts";
import { tinyModel } from "../support/tiny-models.ts";
import { Dice, validator } from "./constraint/support.ts";

const all = (properties: object) => ({ type: "object", properties, required: Object.keys(properties) });
const rowsOf = (stdout: string) =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const commandWith = (model: string, args: string[]) =>
  start(process.execPath, [join(ROOT, "dist/cli.js"), ...args, "--model", model, "--quiet"], ROOT).ended;

function saved(content: string): string {
  const path = join(temporaryFolder(), "input");
  writeFileSync(path, content);
  return path;
}

test.each<[string, string[]]>([
  ["$1,299.00", ["1299"]],
  ["1.299,00", ["1299"]],
  ["49.99, or 12,5", ["49.99", "12.5"]],
  ["1 299,50", ["1", "299.5", "1299.5"]],
  ["1'299.50 or 1,29,999", ["1299.5", "129999"]],
  ["1,299", ["1299", "1.299"]],
  ["3.141", ["3.141", "3141"]],
  ["1.299 €", ["1299", "1.299"]],
  ["0.125 and .5", ["0.125", "0.5"]],
  ["on 12.03.2024", ["12", "3", "2024"]],
  ["-5 to A-7", ["-5", "5", "7"]],
  ["$85k, 1.5 million, two", ["2", "85000", "1500000"]],
  ["two million, twenty-five, a hundred", ["2000000", "25", "100"]],
  ["Three hundred and fifty thousand and six", ["350006"]],
  ["two hundred and three hundred, a sixteenth", ["200", "300"]],
  ["$1.2M, £4m, 3bn, 7K", ["1200000", "4000000", "3000000000", "7000"]],
  ["5 Kč, 300 K, 6m, 2 körök, 9 constructor", ["5", "300", "6", "2", "9"]],
  ["1.5e3, 2E-4", ["1500", "0.0002"]],
  ["１，５００円, ١٢٫٥, ४२", ["1500", "1.5", "12.5", "42"]],
  ["温度-5度, –7", ["-5", "5", "-7", "7"]],
  ["9400111899223197428491", ["9400111899223197428491"]],
])("%s states %j", (text, numbers) => expect(numbersIn(text).map(({ json }) => json)).toEqual(numbers));

test("a run is any stretch of whole words, and nothing else", () => {
  const dice = new Dice(1);
  for (let round = 0; round < 100; round++) {
    const words = dice.several(1, 7, () => dice.pick(["a", "ab", "b", "ba", "é", "1,5", "1"]));
    const text = words.join(" ");
    const expected = new Set(
      words.flatMap((_, i) => words.slice(i).map((_, n) => words.slice(i, i + n + 1).join(" "))),
    );
    withSteps(MAX_STEPS, () => {
      const runs = runsOf(text);
      for (let from = 0; from < text.length; from++)
        for (let to = from; to <= text.length; to++) {
          const part = text.slice(from, to);
          expect(matches(runs, part), `${part} in ${text}`).toBe(expected.has(part));
        }
    });
  }
});

test.each<[string, string, boolean]>([
  ["soft\u00adware", "ware", false],
  ["می\u200cخواهم", "می", false],
  ["1'299", "299", false],
  ["at -5 °C", "-5 °C", true],
  ["A-5", "-5", false],
  ["Anna's", "Anna", true],
])("in %s, %s is a run: %s", (text, part, isRun) =>
  expect(withSteps(MAX_STEPS, () => matches(runsOf(text), part))).toBe(isRun),
);

test("a name is mentioned as whole words, in any script", () => {
  const names = ["new york", "OR", "ork", "東京", "大阪"];
  expect(names.filter(mentionsIn("New York or 私は東京に"))).toEqual(["new york", "東京"]);
});

test("an example that can never fit does not cost the others", () =>
  expect(firstWithin(["too long", "ab", "cd", "ef"], 5, (text) => [...text].map(Number))).toBe("abcd"));

test("an example that lacks a key does not take it from Object.prototype", () => {
  const { plan } = planFor(all({ constructor: { type: "string" } }), "Ferrari");
  expect(workedExample(plan, { text: "Rain.", value: {} })).toContain("The constructor is not mentioned");
});

test("every variant that the text can fill is asked about, and no other", () => {
  const variants = Array.from({ length: 12 }, (_, i) =>
    all({ [`k${i}`]: { type: i ? "string" : "number" } }),
  );
  expect(planFor({ anyOf: variants }, "No figures.").plan).toMatchObject({
    variants: variants.slice(1).map(({ required: [key] }) => [{ key }]),
  });
});

test("JSON with bigints is otherwise that of JSON.stringify", () => {
  const value = { at: new Date(0), gone: undefined, list: [undefined, -1.5e-9, Number.NaN, '7 "8"'], 3: 0 };
  expect(stringifyJson(value)).toBe(JSON.stringify(value));
  const text = '{"id":9400111899223197428491,"n":[1,-9007199254740993]}';
  expect(stringifyJson(parseJson(text))).toBe(text);
});

describe("with random weights and a short context", () => {
  let model: Model;
  beforeAll(async () => {
    model = await load(tinyModel("llama"), { threads: 1, cache: false });
  });
  afterAll(() => model.dispose());
  const text = "Al has 3 red hats at 4,50";

  test("each label has a probability, whatever their order and whatever else runs", async () => {
    const labels = ["a", "a b", "A_B", "__proto__"];
    const [answer, reversed] = await Promise.all(
      [labels, labels.toReversed()].map((list) => model.classify(text, list)),
    );
    expect(answer.map(({ label }) => label).sort()).toEqual(labels.toSorted());
    expect(answer.reduce((sum, { probability }) => sum + probability, 0)).toBeCloseTo(1, 12);
    expect(answer).toEqual(answer.toSorted((a, b) => b.probability - a.probability));
    for (const { label, probability } of answer)
      expect(reversed.find((other) => other.label === label)?.probability).toBeCloseTo(probability, 6);
    expect(await model.classify(text, labels)).toEqual(answer);
    expect(await model.classify("", { only: "one" })).toEqual([{ label: "only", probability: 1 }]);
  });

  const [string, number] = [{ type: "string" }, { type: "number" }];
  test.each<[string, object]>([
    [
      "scalars",
      all({ s: string, n: number, i: { type: "integer" }, b: { type: "boolean" }, e: { enum: ["x", 7] } }),
    ],
    ["limits", all({ s: { ...string, pattern: "^h" }, n: { ...number, minimum: 4 } })],
    [
      "nesting",
      all({
        o: all({ s: string }),
        l: { type: "array", items: all({ n: number }), minItems: 2, maxItems: 3 },
      }),
    ],
    ["a list", { type: "array", items: string, minItems: 1, maxItems: 3 }],
    ["a union", { anyOf: [all({ k: { const: "x" }, s: string }), all({ k: { const: 7 }, n: number })] }],
    ["recursion", { type: "object", properties: { s: string, o: { $ref: "#" } } }],
    ["a rule across fields", { ...all({ s: string, n: number }), not: all({ n: { const: 3 } }) }],
  ])("a value is valid and invents nothing: %s", async (_, schema) => {
    const result = await model.extract(text, schema);
    expect(validator(schema)(result.text), result.text).toBe(true);
    expect(result.steps.map(({ delta }) => delta).join("")).toBe(result.text);
    JSON.parse(result.text, (key, value) => {
      expect(key).toMatch(/^([snibeolk]|\d*)$/);
      if (typeof value === "string" && value !== "x") expect(` ${text} `).toContain(` ${value} `);
      if (typeof value === "number" && value !== 7) expect([3, 4.5]).toContain(value);
      return value;
    });
    expect((await model.extract(text, schema)).value).toEqual(result.value);
  });

  test("a value closes within maxTokens", async () => {
    const schema = all({ s: { ...string, minLength: 12 }, l: { type: "array", items: string } });
    const whole = await model.extract(text, schema);
    const needed = whole.steps.length;
    const cut = await model.extract(text, schema, { maxTokens: needed - 1 });
    expect([whole.finishReason, cut.finishReason, cut.steps.length < needed]).toEqual([
      "eos",
      "length",
      true,
    ]);
    expect(validator(schema)(cut.text)).toBe(true);
  });

  test("what the text cannot supply is null, or left out, or else an error", async () => {
    const schema = z.object({ n: z.number().nullable(), email: z.email().optional() });
    expect((await model.extract("No figures.", schema)).value).toEqual({ n: null });
    await expect(model.extract("No figures.", all({ total: number }))).rejects.toMatchObject(
      failure("not-stated", "total"),
    );
  });

  test.each<[string, object, unknown]>([
    ["5.000", { type: "integer" }, 5000],
    ["5.000", number, 5],
    ["00501", { type: ["string", "number"] }, "00501"],
    ["none", { anyOf: [number, { const: "unknown" }] }, "unknown"],
  ])("%s under %j is %j", async (text, schema, value) =>
    expect((await model.extract(text, schema)).value).toBe(value),
  );

  const command = (...args: string[]) => commandWith(tinyModel("llama"), args);

  test("the command marks a line that is too long, or whose value is cut short, and goes on", async () => {
    const lines = saved(["1", "x ".repeat(60_000), "a 1 ".repeat(56), "2"].join("\n"));
    const schema = JSON.stringify(all({ name: string, total: number }));
    expect(rowsOf((await command("extract", lines, "--json-schema", schema)).stdout)).toMatchObject([
      { value: { total: 1 } },
      { error: expect.stringContaining("limit") },
      { error: expect.stringContaining("whole value") },
      { value: { total: 2 } },
    ]);
  });

  test("the command refuses a label that is given twice", async () => {
    const { stderr } = await command("classify", saved("x"), "-l", "a=one", "-l", "a=two", "-l", "b");
    expect(stderr).toContain("twice");
  });

  test("bad arguments are refused with the cause", async () => {
    const examples = [{ text: "x", label: "c" as "a" }];
    for (const [call, code, cause] of [
      [() => model.classify(text, []), "invalid-argument", "at least one"],
      [() => model.classify(text, ["a", "a"]), "invalid-argument", "twice"],
      [() => model.classify(text, ["a", "b"], { examples }), "invalid-argument", 'the label "c"'],
      [() => model.classify(text.repeat(99), ["a", "b"]), "context-full", "tokens"],
      [() => model.extract(text, { type: "strin" }), "invalid-argument", "strin"],
      [
        () => model.extract(text, string, { examples: [{ text }] as never }),
        "invalid-argument",
        "{ text, value }",
      ],
      [() => model.extract(text, { type: "object" }), "unsupported", "names no keys"],
      [
        () => model.extract(text, z.object({ m: z.record(z.string(), z.number()) })),
        "unsupported",
        "#/properties/m",
      ],
      [() => model.extract(text.repeat(99), string), "context-full", "tokens"],
    ] as const)
      await expect(call()).rejects.toMatchObject(failure(code, cause));
    await expect(model.extract(text, string, { signal: AbortSignal.abort("enough") })).rejects.toBe("enough");
  });
});

const file = await realGguf(undefined, "q8_0");
describe.skipIf(!file)("with the real model", () => {
  const command = (...args: string[]) => commandWith(file as string, args);

  test("the command labels each line", async () => {
    const lines = saved("\ufeffMy parcel has not arrived.\r\n\r\nMy card was charged twice.\r\n");
    const examples = saved(JSON.stringify([{ text: "Send me the invoice.", label: "billing" }]));
    const { stdout } = await command(
      "classify",
      lines,
      "-l",
      "billing",
      "-l",
      "shipping=deliveries",
      "--examples",
      examples,
    );
    expect(rowsOf(stdout)).toMatchObject([
      { line: 1, text: "My parcel has not arrived.", label: "shipping" },
      { line: 3, label: "billing" },
    ]);
  });

  test("the command extracts from each line, and goes on after one that fails", async () => {
    const schema = all({ city: { type: ["string", "null"] }, price: { type: "number" } });
    const lines = saved("No price here.\nThe sofa costs 1.299,00 and ships to Leeds.\nIt costs 49.99.\n");
    const { code, stdout } = await command("extract", lines, "--json-schema", JSON.stringify(schema));
    expect([code, ...rowsOf(stdout)]).toMatchObject([
      1,
      { error: expect.stringContaining("price") },
      { value: { city: "Leeds", price: 1299 } },
      { value: { city: null, price: 49.99 } },
    ]);
  });
});
