import { load, type Model } from "nextword";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { realGguf } from "../support/real-models.ts";
import { expectedOf, tinyModel } from "../support/tiny-models.ts";

const table = {
  "": { " the": 1 },
  " the": { " mat": 45, " lap": 20, " laptop": 15, " light": 15, "\n": 4, " moon": 1 },
  " mat": { " all": 8, ".": 2 },
  " all": { " day": 3, " night": 3, " week": 3, " year": 1 },
  " lap": { " of": 1, " in": 1, " on": 1 },
  " laptop": { "\n": 1 },
  " light": { house: 9, " of": 1 },
  house: {},
};

describe("on a table", () => {
  let model: Model;
  beforeAll(async () => {
    model = await load({ table });
  });
  afterAll(() => model.dispose());

  const suggest = async (text: string, options = {}) =>
    (await model.complete(text, options)).map(({ text, logprob }) => [
      text,
      Number(Math.exp(logprob).toFixed(3)),
    ]);

  test("suggestions go on while the model is confident", async () => {
    expect(await suggest("On the")).toEqual([
      [" mat all", 0.36],
      [" lap", 0.2],
      [" laptop", 0.15],
    ]);
  });

  test("a stop string takes the chance of what follows it out of the figure", async () => {
    expect(await suggest("On the", { count: 1, stop: ["t"] })).toEqual([[" ma", 0.45]]);
  });

  test("a trailing space is healed", async () => {
    expect(await suggest("On the ", { count: 1 })).toEqual([["mat all", 0.375]]); // 45/96 x 0.8
  });

  test("a half-typed word is healed, whichever tokens spell it", async () => {
    expect(await suggest("On the la")).toEqual([
      ["p", 0.571], // 20/35
      ["ptop", 0.429],
    ]);
    expect(await suggest("On the lightho")).toEqual([["use", 1]]);
  });

  test("a word that the model cannot spell is taken as typed", async () => {
    expect(await suggest("On the xyz")).toEqual([[" the mat all", 0.36]]);
    expect(await suggest("A lighthouse")).toEqual([]);
  });

  test.each([
    ["On the", " all night", " mat"],
    ["On the", "\nall night", " mat"],
    ["On the", " mat.", " lap"],
    ["On the ", "by the door", "mat "],
    ["On the ", "(the red one)", "mat "],
    ["On the la", " lap", "ptop"],
    ["On the la", "ptop", undefined],
  ])("between %j and %j comes %j", async (text, suffix, expected) => {
    expect((await model.complete(text, { suffix, maxTokens: 1 }))[0]?.text).toBe(expected);
  });

  test("limits end a suggestion at a whole word", async () => {
    expect(await suggest("On the", { minProbability: 0.4 })).toEqual([[" mat", 0.45]]);
    expect(await suggest("On the", { maxTokens: 1, count: 1 })).toEqual([[" mat", 0.45]]);
    expect(await suggest("On the li", { maxTokens: 1 })).toEqual([]);
    expect((await suggest("On the", { stop: [" all"] }))[0]?.[0]).toBe(" mat");
    await expect(model.complete("a", { minProbability: 2 })).rejects.toThrow(/minProbability/);
  });
});

test.each([
  ["Hindi", " दे", "श", " देश"],
  ["Korean", " 학", "교", " 학교"],
  ["Vietnamese", " vi", "ệt", " việt"],
  ["Chinese, which has no spaces,", "学", "校", "学"],
])("in %s an unsure token is taken only to finish a word", async (_, first, second, expected) => {
  using model = await load({ table: { ":": { [first]: 1 }, [first]: { [second]: 35, ".": 33, "!": 32 } } });
  expect((await model.complete("Say:"))[0].text).toBe(expected);
});

test("a document far longer than the context gets suggestions that depend on its text alone", async () => {
  const [typist, fresh] = await Promise.all([1, 2].map(() => load(tinyModel("llama"), { cache: false })));
  const document = `${expectedOf("llama").prompt} Café 😀 `.repeat(200);
  const options = { minProbability: 0 };
  for (let left = 40; left > 0; left--) await typist?.complete(document.slice(0, -left), options);
  const suggestions = await fresh?.complete(document, options);
  expect(suggestions?.length).toBeGreaterThan(0);
  expect(await typist?.complete(document, options)).toEqual(suggestions);
  expect(await fresh?.complete("", { maxTokens: 0 })).toEqual([]);
  typist?.dispose();
  fresh?.dispose();
});

const real = await realGguf();

test.skipIf(!real)("a real model finishes words and phrases", async () => {
  const model = await load(real as string, { cache: false });
  const best = async (text: string) => (await model.complete(text))[0]?.text;
  expect(await best("The President of the United Sta")).toMatch(/^tes\b/);
  expect(await best("Thank you very ")).toMatch(/^much\b/);
  expect(await best("Once upon a")).toMatch(/^ time\b/);
  model.dispose();
});
