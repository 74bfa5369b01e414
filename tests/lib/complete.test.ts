import { type Completing, load, type Model } from "nextword";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PASSAGE } from "../bench/prose.ts";
import { realGguf } from "../support/real-models.ts";
import { expectedOf, tinyModel } from "../support/tiny-models.ts";

const table = {
  "": { " the": 1 },
  " the": { " mat": 45, " lap": 20, " laptop": 15, " light": 15, "\n": 4, " moon": 1 },
  " mat": { " all": 8, ".": 2 },
  " all": { " day": 3, " night": 3, " week": 3, ".": 1 },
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

  test("each place where one could end has its probability", async () => {
    const [{ prefixes }] = await model.complete("On the");
    expect(prefixes.map(({ text, logprob }) => [text, Math.exp(logprob)])).toEqual([
      [" mat", expect.closeTo(0.45)],
      [" mat all", expect.closeTo(0.36)],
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
      ["ptop", 0.429], // 15/35
      ["p", 0.571], // Last, since typing it is as quick as accepting it.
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

async function suggestions(
  table: Record<string, Record<string, number>>,
  text: string,
  options?: Completing,
) {
  using model = await load({ table });
  return (await model.complete(text, options)).map((suggestion) => suggestion.text);
}

describe("where a suggestion ends", () => {
  const letter = {
    " any": { " suggestions": 1 },
    " suggestions": { " or": 6, ".": 3, " for": 1 },
    " or": {
      " ideas": 1,
      " plans": 1,
      " notes": 1,
      " tips": 1,
      " views": 1,
      " hints": 1,
      " news": 1,
      " else": 1,
      " more": 1,
      " less": 1,
      " not": 1,
      " so": 1,
    },
    " finds": { " you": 1 },
    " you": { " well": 1 },
    " well": { ".": 9, " and": 1 },
    " well.": { " I've": 1 },
    " I've": { " been": 1 },
  };

  test.each([
    ["not on a dangling word", "Send any", "", " suggestions"],
    ["on one if it is the only word", "Send any suggestions", "", " or"],
    ["on one if the suffix goes on from it", "Send any", " ideas", " suggestions or"],
    ["with its sentence", "This finds", "", " you well."],
    ["with its sentence before a new line", "This finds", "\nBye", " you well."],
    ["before a full stop that is there already", "This finds", ". Bye", " you well"],
    ["before a full stop if the line goes on", "This finds", " and happy", " you well"],
    ["after one word if the rest of the line fits nowhere", "This finds", " happy", " you"],
  ])("%s", async (_, text, suffix, expected) => {
    expect((await suggestions(letter, text, { suffix }))[0]).toBe(expected);
  });

  test.each([".", "!", "?", "-", "。"])("%s does not pile up", async (mark) => {
    const table = { "": { [mark]: 1 }, [mark]: { [mark]: 6, [mark + mark]: 3, " Next": 1 }, " Next": {} };
    expect((await suggestions(table, "End"))[0]).toMatch(mark === "-" ? /^-+$/ : new RegExp(`^[${mark}]$`));
    expect(await suggestions(table, `End${mark}`)).toEqual([" Next"]);
  });

  test("a likely word comes before an unlikely one with a likelier first token", async () => {
    const table = { " a": { " un": 6, " cat": 4 }, " un": { do: 4, it: 3, to: 3 } };
    expect(await suggestions(table, "See a")).toEqual([" cat", " undo"]);
    expect(await suggestions(table, "See a", { count: 1 })).toEqual([" cat"]);
  });
});

describe("a word that the model hardly knows", () => {
  const rare = { "": { " the": 1e6, " Ulster": 1, " Ωμέγα": 1 }, " Ulster": {} };
  const filler = " the".repeat(3000);

  test.each([
    ["the context", "To Ul", "By Ulverhaven, at six", "verhaven"],
    ["a draft that is far longer than the window", `By Ulverhaven.${filler} Ul`, "", "verhaven"],
    ["the latest of several", "Ulverhaven, Ulverby. To Ul", "Ulvik", "verby"],
    ["without its possessive", "To Ul", "Ulverhaven’s pier", "verhaven"],
    ["another script", "To Ω", "Ωμάν", "μάν"],
    ["never the inside of a word", "To Ul", "McUlverhaven", "ster"],
  ])("is taken from the text: %s", async (_, text, context, expected) => {
    const [best] = await suggestions(rare, text, { context, maxTokens: 12 });
    expect(best?.split(" ")[0]).toBe(expected);
  });

  test.each([
    ["Dear", " Okonkwo"],
    ["Dear Ok", "onkwo"],
    ["Dear Okonk", "wo"],
  ])("is spelled as in the text where the model would slip, after %j", async (text, expected) => {
    const slips = { "": { " Ok": 1 }, " Ok": { on: 1 }, on: { kwe: 9, kwo: 1 }, kwe: {}, kwo: {} };
    expect((await suggestions(slips, text, { context: "From Ms Okonkwo" }))[0]).toBe(expected);
    expect((await suggestions(slips, text))[0]).toMatch(/we$/);
  });

  test("adds to the model's own chance of it, and may still grow", async () => {
    const table = { "": { " the": 1e4, " wall": 1, " wand": 2 }, " wall": { s: 1 }, s: {}, " wand": {} };
    expect(await suggestions(table, "To wa", { context: "A wall" })).toEqual(["lls", "nd"]);
  });

  test("gives way to one that the model is sure of", async () => {
    expect(
      await suggestions({ "": { " Ulster": 1 }, " Ulster": {} }, "To Ul", { context: "Ulverhaven" }),
    ).toEqual(["ster"]);
  });
});

describe("context", () => {
  test("comes before the draft, with a blank line between", async () => {
    const table = { "": { " no": 1 }, "Tea?\n\nWell": { " yes": 1 }, " no": {}, " yes": {} };
    expect(await suggestions(table, "Well")).toEqual([" no"]);
    expect(await suggestions(table, "Well", { context: "Tea?\n" })).toEqual([" yes"]);
  });

  test("past its limit is refused with both counts, and the model stays usable", async () => {
    using model = await load({ table });
    const complete = (context: unknown) => model.complete("On the", { context: context as string });
    await expect(complete(" the".repeat(2049))).rejects.toMatchObject({
      code: "context-full",
      message: expect.stringMatching(/^context has \d+ tokens, but the limit is 2048/),
      details: { available: 2048 },
    });
    await expect(complete("x".repeat(5e6))).rejects.toThrow(/context has over 65536 tokens/);
    await expect(complete(null)).rejects.toThrow(/context must be a string/);
    expect((await complete("x".repeat(2048)))[0].text).toBe(" mat all");
  });

  test("gives the same suggestions with a BOM and CRLF, as do text and suffix", async () => {
    using model = await load(tinyModel("llama"), { cache: false });
    const saved = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const complete = (as: (text: string) => string) =>
      model.complete(as("One\ntwo th"), { context: as("a\nb"), suffix: as("\nend"), minProbability: 0 });
    const clean = await complete((text) => text);
    expect(clean.length).toBeGreaterThan(0);
    expect(await complete(saved)).toEqual(clean);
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
  const options = { minProbability: 0, context: "A note" };
  for (let left = 40; left > 0; left--) await typist?.complete(document.slice(0, -left), options);
  const suggestions = await fresh?.complete(document, options);
  expect(suggestions?.length).toBeGreaterThan(0);
  expect(await typist?.complete(document, options)).toEqual(suggestions);
  expect(await fresh?.complete("", { maxTokens: 0 })).toEqual([]);
  typist?.dispose();
  fresh?.dispose();
});

const real = await realGguf();

describe.skipIf(!real)("a real model", () => {
  let model: Model;
  beforeAll(async () => {
    model = await load(real as string, { cache: false, threads: 1 });
  });
  afterAll(() => model.dispose());
  const best = async (text: string, options?: Completing) =>
    (await model.complete(text, { count: 1, ...options }))[0]?.text ?? "";

  test("finishes words and phrases", async () => {
    expect(await best("The President of the United Sta")).toMatch(/^tes\b/);
    expect(await best("Thank you very ")).toMatch(/^much\b/);
    expect(await best("Once upon a")).toMatch(/^ time\b/);
  });

  test("does not run on into the next sentence, or pile up full stops", async () => {
    // The 4-bit file gives the full stop just the chance that a mark needs, so its last bits would decide.
    using closer = await load((await realGguf(undefined, "q8_0")) as string, { cache: false, threads: 1 });
    const [greeting] = await closer.complete("Dear all,\n\nI hope this email f", { count: 1 });
    expect(greeting.text).toBe("inds you well.");
    let text = "Thank you for your help.";
    for (let tabs = 0; tabs < 6; tabs++) text += await best(text);
    expect(text).not.toMatch(/\.\s*\./);
  });

  test("completes a name that stands only in a context of 300 tokens, after a draft of 2,000", async () => {
    const context = `The ferry belongs to a company called Skerrowmarine. ${PASSAGE.repeat(2)}Please write to the company, and thank it for all the help that it has given us over the years.`;
    const draft = `${PASSAGE.repeat(15)}The ferry belongs to a company called`;
    expect((await model.tokenize(context)).length).toBeGreaterThanOrEqual(300);
    expect((await model.tokenize(draft)).length).toBeGreaterThanOrEqual(2000);
    // With no letter of it typed, only the model can know it, and so it has read the context.
    expect(await best(draft, { context })).toMatch(/^ Skerrowmarine/);
    expect(await best(`${draft} Sk`, { context })).toMatch(/^errowmarine/);
    expect(await best(`${draft} Sk`)).not.toMatch(/errow/);
  });
});
