import { load } from "nextword";
import { expect, test } from "vitest";
import { expectedOf, tinyModel } from "../support/tiny-models.ts";

const table = {
  in: { " New": 0.5, " Paris": 0.3, " Rome": 0.2 },
  " New": { " York": 0.8, " Delhi": 0.1, ".": 0.1 },
  " York": { " City": 0.25, ".": 0.75 },
};

test("a text that goes on to a longer choice counts for that one alone", async () => {
  using model = await load({ table });
  const choices = await model.choose("in", [
    " New",
    " Paris",
    " New York City",
    " Oslo",
    " New York",
    " New Delhi",
  ]);
  const chances = {
    " Paris": 0.3,
    " New York": 0.3,
    " New York City": 0.1,
    " New": 0.05,
    " New Delhi": 0.05,
    " Oslo": 0,
  };
  for (const [text, chance] of Object.entries(chances)) {
    const choice = choices.find((each) => each.text === text);
    expect([Math.exp(choice?.logprob ?? 1), choice?.probability], text).toEqual([
      expect.closeTo(chance, 6),
      expect.closeTo(chance / 0.8, 6),
    ]);
  }
  const probabilities = choices.map(({ probability }) => probability);
  expect(probabilities).toEqual(probabilities.toSorted((a, b) => b - a));
});

test("a choice's logprob is that of transformers", async () => {
  const { promptIds, promptLogprobs } = expectedOf("gpt2");
  using model = await load(tinyModel("gpt2"), { precision: "f32", cache: false, threads: 1 });
  const rest = await model.detokenize(promptIds.slice(1));
  const choices = await model.choose(promptIds.slice(0, 1), [rest, "#"]);
  const expected = promptLogprobs.reduce((sum, logprob) => sum + logprob);
  expect(choices.find(({ text }) => text === rest)?.logprob).toBeCloseTo(expected, 2);
});

test("many choices that branch anywhere get the bits of scoring each alone", async () => {
  using model = await load(tinyModel("llama"), { cache: false, threads: 1, kvCapacity: 128 });
  const words = [" the keeper", " the sea", " light", " stairs and stairs and stairs", "é"];
  const texts = words.flatMap((a) => words.flatMap((b) => ["1", "2"].map((end) => a + b + end)));
  const choices = await model.choose("The", texts);
  expect(choices.reduce((sum, { probability }) => sum + probability, 0)).toBeCloseTo(1, 12);
  for (const { text, logprob } of choices) expect(logprob).toBe((await model.score("The", text)).logprob);
});

test.each<[unknown, RegExp]>([
  [[], /choices must be a list of 1 to/],
  [" Rome", /choices must be a list/],
  [[" Rome", ""], /choices\[1\] must be a string that is not empty/],
  [[" New York", " Rome", " New York"], /choices\[2\] repeats/],
  [[" Oslo"], /no chance to any/],
  [["x".repeat(5000)], /context holds 4096/],
])("bad choices are refused: %#", async (choices, message) => {
  using model = await load({ table });
  await expect(model.choose("in", choices as string[])).rejects.toThrow(message);
});
