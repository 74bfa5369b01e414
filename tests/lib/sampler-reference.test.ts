// The sampler and beam search, through the public API, against results from Hugging Face transformers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect, load, type Sampling } from "nextword";
import { describe, expect, test } from "vitest";
import { FIXTURES } from "../support/paths.ts";
import { expectedOf, TINY_MODELS, tinyModel } from "../support/tiny-models.ts";

interface SamplerCase {
  name: string;
  logits: (number | null)[];
  history: number[];
  options: Sampling;
  probabilities: number[];
}

const { cases }: { cases: SamplerCase[] } = JSON.parse(readFileSync(join(FIXTURES, "sampler.json"), "utf8"));

describe("inspect keeps the tokens that transformers keeps, with its chances", () => {
  test("there are 150 cases", () => expect(cases).toHaveLength(150));

  test.each(cases)("$name", async ({ logits, history, options, probabilities }) => {
    const row = logits.map((logit) => logit ?? Number.NEGATIVE_INFINITY);
    const actual = [...(await inspect(row, { ...options, history })).probabilities];
    expect(actual.map((chance) => chance > 0)).toEqual(probabilities.map((chance) => chance > 0));
    const errors = probabilities.map((chance, id) => Math.abs(chance - (actual[id] ?? Number.NaN)));
    expect(Math.max(...errors)).toBeLessThan(1e-5);
  });
});

test.each(TINY_MODELS)("beam search on %s finds the sequences of transformers", async (name) => {
  const { beams } = expectedOf(name);
  expect(beams).not.toHaveLength(0);
  const model = await load(tinyModel(name), { precision: "f32", threads: 1, cache: false });
  try {
    for (const { options, promptIds, sequences } of beams) {
      const { maxNewTokens, ...rest } = options;
      const results = await model.beamSearch(promptIds, { ...rest, maxTokens: maxNewTokens });
      const found = results.map(({ steps, score }) => ({ ids: steps.map(({ id }) => id), score }));
      const expected = sequences.map(({ ids, score }) => ({ ids, score: expect.closeTo(score, 3) }));
      expect(found, JSON.stringify(options)).toEqual(expected);
    }
  } finally {
    model.dispose();
  }
});
