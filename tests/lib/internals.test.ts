import { readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "nextword";
import { expect, test } from "vitest";
import { FIXTURES } from "../support/paths.ts";
import { expectedOf, TINY_MODELS, tinyModel } from "../support/tiny-models.ts";

interface Case {
  model: string;
  position: number;
  attention: number[][][];
  ids: number[][];
  probabilities: number[][];
  entropies: number[];
}

const { cases }: { cases: Case[] } = JSON.parse(readFileSync(join(FIXTURES, "internals.json"), "utf8"));

/** Within 5e-5. */
const near = (value: number) => expect.closeTo(value, 4);

test.each(TINY_MODELS)("attention and the lens of %s are those of transformers", async (name) => {
  using model = await load(tinyModel(name), { precision: "f32", threads: 1, cache: false });
  using session = await model.createSession(expectedOf(name).promptIds);
  const own = cases.filter((each) => each.model === name);
  expect(own).not.toHaveLength(0);
  for (const { position, attention, ids, probabilities, entropies } of own) {
    const { layers } = await session.internals({ position, top: 5 });
    expect(layers.map((layer) => layer.attention.map((head) => [...head]))).toEqual(
      attention.map((heads) => heads.map((head) => head.map(near))),
    );
    expect(layers.map(({ top }) => top.map(({ id }) => id))).toEqual(ids);
    expect(layers.map(({ top }) => top.map(({ probability }) => probability))).toEqual(
      probabilities.map((row) => row.map(near)),
    );
    expect(layers.map(({ entropy }) => entropy)).toEqual(
      entropies.map((entropy) => expect.closeTo(entropy, 3)),
    );
  }
});

test("they depend on the tokens alone, and change no later bit", async () => {
  using model = await load(tinyModel("gemma3"), { threads: 2, cache: false, kvCapacity: 128 });
  const ids = Array.from({ length: 100 }, (_, i) => 10 + ((i * 7) % 90));
  using session = await model.createSession(ids, { seed: 1 });
  const [last, earlier, logits] = [
    await session.internals(),
    await session.internals({ position: 40 }),
    await session.logits(),
  ];
  expect(last.layers.at(-1)?.top[0].probability).toBeCloseTo(
    (await session.inspect()).stages[0].top[0].probability,
    12,
  );
  for (const head of last.layers.flatMap(({ attention }) => attention))
    expect(head.reduce((a, b) => a + b)).toBeCloseTo(1, 5);

  using fork = await session.fork();
  await fork.rewind(59);
  expect(await fork.internals()).toEqual(earlier);
  using reusing = await model.createSession([...ids.slice(0, 70), 5]);
  expect(await reusing.internals({ position: 40 })).toEqual(earlier);

  // This takes all of the pages.
  await model.generate(ids.toReversed(), { maxTokens: 20, ignoreEos: true });
  expect(await session.internals()).toEqual(last);
  expect(await session.logits()).toEqual(logits);
  expect((await session.step()).id).toBe((await model.generate(ids, { seed: 1, maxTokens: 1 })).steps[0].id);
  await expect(session.internals({ position: 101 })).rejects.toThrow("position must be from 0 to 100");
});

test("a table has none, and scores with the tokens that it expected", async () => {
  using model = await load({ table: { "": { a: 3, b: 1 } } });
  using session = await model.createSession("a");
  await expect(session.internals()).rejects.toMatchObject({ code: "unsupported" });
  const { steps } = await model.score("a", "b", { topLogprobs: 1 });
  expect(steps[0].topLogprobs).toMatchObject([{ text: "a", logprob: near(Math.log(0.75)) }]);
});
