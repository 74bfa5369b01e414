// Worked examples on table models, among them those of docs/sampling.md.
import { type Beam, inspect, load, type Model, type Sampling, type Session } from "nextword";
import { afterAll, beforeAll, expect, test } from "vitest";

const WORDS = {
  " mat": 34,
  " floor": 18,
  " sofa": 14,
  " lap": 12,
  " laptop": 9,
  " roof": 7,
  " moon": 4,
  " rainbow": 2,
};
const table = { "on the": WORDS, ">": { A: 6, B: 4 }, A: { x: 5, y: 5 }, B: { z: 9, w: 1 } };

let model: Model;
let cat: Session;
beforeAll(async () => {
  model = await load({ table }, { threads: 1 });
  cat = await model.createSession("The cat sat on the");
});
afterAll(() => model.dispose());

test.each<[Sampling, number, number]>([
  [{}, 8, 34],
  [{ temperature: 0.5 }, 8, 58.7],
  [{ temperature: 2 }, 8, 22.1],
  [{ temperature: 0 }, 1, 100],
  [{ topK: 3 }, 3, 3400 / 66],
  [{ topP: 0.9 }, 6, 3400 / 94],
  [{ topP: 0.52 }, 2, 3400 / 52],
  [{ topP: 0.66 }, 3, 3400 / 66],
  [{ minP: 0.25 }, 5, 3400 / 87],
  [{ typicalP: 0.5 }, 4, 0],
  [{ epsilonCutoff: 0.1 }, 4, 3400 / 78],
  [{ etaCutoff: 0.1 }, 6, 3400 / 94],
])("%j keeps %i words, and gives mat %d percent", async (options, kept, percent) => {
  const { stages, probabilities } = await cat.inspect(options);
  expect(stages.at(-1)?.kept).toBe(kept);
  expect(100 * (probabilities[0] ?? Number.NaN)).toBeCloseTo(percent, 1);
});

test("temperature changes what top-p keeps, unless it comes last", async () => {
  const kept = async (options: Sampling): Promise<number | undefined> =>
    (await cat.inspect({ topP: 0.9, ...options })).stages.at(-1)?.kept;
  const order = ["topP", "temperature"] as const;
  expect([await kept({ temperature: 0.5 }), await kept({ temperature: 2 })]).toEqual([4, 7]);
  expect([await kept({ temperature: 0.5, order }), await kept({ temperature: 2, order })]).toEqual([6, 6]);
});

test("the draw picks the word whose range covers it", async () => {
  expect((await cat.inspect({ draw: 0.115 })).chosen.text).toBe(" mat");
  expect((await cat.inspect({ draw: 0.465 })).chosen.text).toBe(" floor");
  const { counts = [] } = await cat.inspect({ topP: 0.9, draws: 10_000, seed: 1 });
  expect(counts.map(({ text }) => text)).toEqual(Object.keys(WORDS).slice(0, 6));
});

test("inspect predicts step", async () => {
  for (let seed = 0; seed < 30; seed++) {
    const options = { temperature: 1.5, topP: 0.95, seed };
    const { chosen } = await cat.inspect(options);
    expect((await cat.step(options)).id).toBe(chosen.id);
    await cat.rewind();
  }
});

test("two beams find the likelier text that greedy misses", async () => {
  const greedy = await model.generate(">", { temperature: 0 });
  expect(greedy).toMatchObject({
    text: "Ax",
    finishReason: "eos",
    logprob: expect.closeTo(Math.log(0.3), 6),
  });

  const steps: Beam[][] = [];
  const [best] = await model.beamSearch(">", { numBeams: 2, onStep: (beams) => steps.push(beams) });
  expect(best).toMatchObject({ text: "Bz", logprob: expect.closeTo(Math.log(0.36), 6) });
  expect(steps[1]?.map(({ token, state }) => `${token.text} ${state}`)).toEqual([
    "z live",
    "x live",
    "y pruned",
    "w pruned",
  ]);
});

test("without a model, penalties count all of the history", async () => {
  const { probabilities } = await inspect([0, 0], { frequencyPenalty: Math.LN2, history: [0, 0] });
  expect(probabilities[0]).toBeCloseTo(0.2, 6);
});

test.each<[string, Sampling]>([
  ["temperature", { temperature: -1 }],
  ["topP", { topP: 1.5 }],
  ["topK", { topK: 2.5 }],
  ["minP", { minP: Number.NaN }],
  ["logitBias", { logitBias: { 2: 1 } }],
  ["logitBias bans every token", { logitBias: { 0: Number.NEGATIVE_INFINITY, 1: Number.NEGATIVE_INFINITY } }],
])("a refusal says %s", async (words, options) => {
  await expect(inspect([0, 0], options)).rejects.toMatchObject({
    code: "invalid-argument",
    message: expect.stringContaining(words),
  });
});
