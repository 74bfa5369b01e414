// DRY and top-n-sigma, through the public API, against results from llama.cpp's own samplers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Dry, inspect, load, type Sampling, type StageName } from "nextword";
import { expect, test } from "vitest";
import { stages } from "../../web/lib/client/schemas.ts";
import { FIXTURES } from "../support/paths.ts";
import { tinyModel } from "../support/tiny-models.ts";

const reference: {
  dry: { history: number[]; dry: Dry; penalties: Record<number, number> }[];
  topNSigma: { logits: (number | null)[]; topNSigma: number; kept: number[] }[];
} = JSON.parse(readFileSync(join(FIXTURES, "llama-samplers.json"), "utf8"));

test("dry takes from each logit what llama.cpp takes", async () => {
  using model = await load(join(tinyModel("llama"), "model-f32.gguf"), { cache: false, threads: 1 });
  expect(reference.dry.filter(({ penalties }) => Object.keys(penalties).length > 0).length).toBeGreaterThan(
    40,
  );
  for (const { history, dry, penalties } of reference.dry) {
    using session = await model.createSession(history);
    const logits = await session.logits();
    const trace = await session.inspect({ dry, top: logits.length });
    const wrong = trace.stages[1].top.filter(({ id, logit }) => {
      const expected = penalties[id] ?? 0;
      return Math.abs(logits[id] - logit - expected) > 1e-5 * (1 + expected);
    });
    expect(wrong, JSON.stringify({ history, dry })).toEqual([]);
  }
});

test("topNSigma keeps the tokens that llama.cpp keeps, at any temperature", async () => {
  expect(reference.topNSigma).toHaveLength(30);
  for (const { logits, topNSigma, kept } of reference.topNSigma) {
    const row = logits.map((logit) => logit ?? Number.NEGATIVE_INFINITY);
    for (const temperature of [1, 3]) {
      const { probabilities } = await inspect(row, { topNSigma, temperature });
      expect(row.flatMap((_, id) => (probabilities[id] > 0 ? [id] : []))).toEqual(kept);
    }
  }
});

test("dry ends a loop that greedy decoding and beams stay in", async () => {
  using model = await load({ table: { a: { b: 0.9, ".": 0.1 }, b: { a: 1 } } });
  expect((await model.generate("a", { temperature: 0, maxTokens: 12 })).text).toBe("babababababa");
  // "b" leads by ln 9 = 2.2, and loses 0.8 * 1.75 ** (n - 2) for a repeat of n: 1.4 at 3, and 4.3 at 5.
  const dry = { multiplier: 0.8 };
  expect((await model.generate("a", { temperature: 0, dry })).text).toBe("bababa.");
  expect((await model.beamSearch("a", { numBeams: 1, dry }))[0].text).toBe("bababa.");
});

test("every stage that the API names runs, in the documented order", async () => {
  const structured: Sampling = {
    logitBias: {},
    dry: { multiplier: 1 },
    conformal: [{ maxEntropy: 9, topP: 1 }],
  };
  const names = Object.keys(stages) as StageName[];
  const options = { ...Object.fromEntries(names.map((name) => [name, 1])), ...structured };
  expect((await inspect([1, 2], options)).stages.map(({ name }) => name)).toEqual(["model", ...names]);
});

test.each<[unknown, RegExp]>([
  [{ dry: 0.8 }, /dry must be a plain object/],
  [{ dry: {} }, /dry\.multiplier must be a number/],
  [{ dry: { multiplier: 1, allowed_length: 2 } }, /"dry\.allowed_length"\. Did you mean "allowedLength"/],
  [{ dry: { multiplier: -1 } }, /dry\.multiplier must be a finite number, 0 or more/],
  [{ dry: { multiplier: 1, base: 0.5 } }, /dry\.base must be a finite number, 1 or more/],
  [{ dry: { multiplier: 1, breakers: [""] } }, /dry\.breakers/],
  [{ topNSigma: -1 }, /topNSigma must be/],
])("%j is refused", async (options, message) => {
  using model = await load({ table: { "": { a: 1 } } });
  await expect(model.generate("a", options as Sampling)).rejects.toThrow(message);
});
