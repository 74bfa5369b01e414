import { Worker } from "node:worker_threads";
import { type Completing, load, type Model } from "nextword";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { earlierReplies, TUNING_WRITER } from "../bench/typing-corpus.ts";
import { realGguf } from "../support/real-models.ts";

describe("on a table", () => {
  let model: Model;
  beforeAll(async () => {
    const ends = { " mat": {}, " lap": {}, " roof": {}, " Ulster": {} };
    model = await load({
      table: { "": { " the": 1e6, " Ulster": 1 }, " the": { " mat": 60, " lap": 39, " roof": 1 }, ...ends },
    });
  });
  afterAll(() => model.dispose());
  const firstWords = async (text: string, options?: Completing) =>
    (await model.complete(text, options)).map(({ prefixes: [first] }) => [
      first.text,
      Number(Math.exp(first.logprob).toFixed(3)),
    ]);
  const best = async (text: string, options?: Completing) => (await model.complete(text, options))[0]?.text;

  test("a phrase's weight is mixed with the model's probabilities", async () => {
    // Each word is 3 of 12, so 3 x 0.5 x 0.5 matches are expected by accident, and the discount is 0.75 / 0.79.
    // Three uses then weigh 1 - 0.949 / 3 = 0.684, and the model has the rest.
    expect(await firstWords("Sleep on the", { corpus: Array(3).fill("Sleep on the roof") })).toEqual([
      [" roof", 0.687],
      [" mat", 0.19],
      [" lap", 0.123],
    ]);
  });

  test("a phrase that is less sure than the model's word changes nothing at all", async () => {
    // Two uses weigh 1 - 0.949 / 2 = 0.526. That would win the mix, where " mat" keeps 0.474 of its 0.6.
    const corpus = Array(2).fill("Sleep on the roof");
    expect(await model.complete("Sleep on the", { corpus })).toEqual(await model.complete("Sleep on the"));
  });

  test("nor does a match of one word, or a phrase that the typed letters rule out", async () => {
    const corpus = [..."abcdefgh"].map((letter) => `Cat ${letter} likes the lap`);
    for (const text of ["On the", "On the ", "It likes the m"])
      expect(await model.complete(text, { corpus })).toEqual(await model.complete(text));
    expect(await best("It likes the", { corpus })).toBe(" lap");
  });

  test("a phrase that opens sentences does not go on from within one", async () => {
    const corpus = [..."abcdefgh"].map((letter) => `Plan ${letter}. Pigeons on the roof.`);
    expect(await best("Plan z. Pigeons on the", { corpus })).toMatch(/^ roof/);
    expect(await best("We saw Pigeons on the", { corpus })).toBe(" mat");
  });

  test("a short match, or one that goes on in many ways, leaves the choice to the model", async () => {
    expect(await best("Sleep on the", { corpus: ["Mend the roof"] })).toBe(" mat");
    const various = [..."abcdefgh"].flatMap((letter) => Array(20).fill(`Sleep on the${letter}`));
    expect(await best("Sleep on the", { corpus: [...various, ...Array(20).fill("Sleep on the roof")] })).toBe(
      " mat",
    );
  });

  test("the middle of a phrase does not lead into it, however often it was used", async () => {
    const corpus = Array(50).fill("Pigeons nest on the roof.");
    expect(await best("Sleep on the", { corpus })).toBe(" mat");
    expect(await best("Pigeons nest on the", { corpus })).toMatch(/^ roof/);
  });

  test("a word that the model hardly knows comes from it", async () => {
    expect(
      await best("To Ul", { corpus: ["Ulvik", "by Ulverhaven", "Ulverhaven’s pier"], maxTokens: 12 }),
    ).toMatch(/^verhaven/);
  });

  test("one that is empty or has no words changes nothing, nor does a BOM or CRLF", async () => {
    const plain = await firstWords("On the");
    for (const corpus of [[], [""], ["...", "\0\ud800"]])
      expect(await firstWords("On the", { corpus })).toEqual(plain);
    expect(await firstWords("Sleep\non the", { corpus: ["\ufeffSleep\r\non the roof"] })).toEqual(
      await firstWords("Sleep\non the", { corpus: ["Sleep\non the roof"] }),
    );
  });

  test("an array travels once, and so do arrays that are alike", async () => {
    const post = vi.spyOn(Worker.prototype, "postMessage");
    const corpus = Array(3).fill("Dance on the roof");
    await expect(model.complete("Dance", { corpus, signal: AbortSignal.abort() })).rejects.toThrow();
    for (const each of [corpus, corpus, [...corpus]])
      expect(await best("Dance on the", { corpus: each })).toBe(" roof");
    expect(post.mock.calls.filter((call) => JSON.stringify(call[0]).includes("roof"))).toHaveLength(1);
    post.mockRestore();
  });

  test("no call sees another's corpus, however many there are", async () => {
    const corpora = Array.from({ length: 9 }, (_, i) =>
      Array(9 + i).fill(`Sleep on the ${i % 2 ? "roof" : "lap"}`),
    );
    const asked = [...corpora, undefined, ...corpora];
    expect(await Promise.all(asked.map((corpus) => best("Sleep on the", { corpus })))).toEqual(
      asked.map((corpus) => corpus?.[0].slice(12) ?? " mat"),
    );
  });

  test.each([
    ["a text", /corpus must be an array/],
    ["", /corpus must be an array/],
    [null, /corpus must be an array/],
    [["a", 1], /corpus\[1\] must be a string/],
    [["a", "b".repeat(2 ** 23)], /corpus has 8388609 characters; the limit is 8388608/],
  ])("bad input is refused: %#", async (corpus, message) => {
    await expect(model.complete("On the", { corpus: corpus as string[] })).rejects.toThrow(message);
  });
});

test("a word of the corpus gains nothing where the model did not expect a word to start", async () => {
  const after = { ch: 1e9, " estuary": 99, " other": 1 };
  const ends = { ch: {}, " estuary": {}, " other": {} };
  using model = await load({ table: { "": { " Aldwy": 1 }, " Aldwy": after, ...ends } });
  const [{ text }] = await model.complete("The Aldwy es", { corpus: ["esoterys"], maxTokens: 12 });
  expect(text).toBe("tuary");
});

const real = await realGguf();

test.skipIf(!real)("a real model goes on with each stock phrase from its third word", async () => {
  using model = await load(real as string, { cache: false, threads: 1 });
  const corpus = earlierReplies(TUNING_WRITER);
  for (const phrase of TUNING_WRITER.stock) {
    const start = phrase.split(" ", 2).join(" ");
    const [{ text }] = await model.complete(`Good morning. ${start}`, { corpus, count: 1 });
    expect(start + text).toBe(phrase.slice(0, start.length + Math.max(text.length, 3)));
  }
});
