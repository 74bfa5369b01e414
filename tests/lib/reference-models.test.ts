// Every architecture against transformers, on the float32 path.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Model } from "nextword";
import { afterAll, describe, expect, test } from "vitest";
import { Checkpoint } from "../support/checkpoint.ts";
import {
  largestGap,
  logitsAfter,
  logitsOf,
  readFixture,
  relativeError,
  TOLERANCE,
  withModel,
} from "../support/logits.ts";
import { DIST, FIXTURES } from "../support/paths.ts";
import { realCheckpoint } from "../support/real-models.ts";
import { idsOf } from "../support/streams.ts";
import { type Expected, expectedOf, TINY_MODELS, tinyModel } from "../support/tiny-models.ts";

const scratch = mkdtempSync(join(tmpdir(), "nextword-"));
afterAll(() => rmSync(scratch, { recursive: true }));

async function expectSameResults(model: Model, expected: Expected): Promise<void> {
  const { prompt, promptIds } = expected;
  expect(largestGap(await logitsAfter(model, prompt), expected.lastLogits)).toBeLessThan(TOLERANCE);

  const scored = await model.score(promptIds.slice(0, 1), promptIds.slice(1));
  const logprobs = scored.steps.map((step) => step.logprob);
  expect(largestGap(logprobs, expected.promptLogprobs)).toBeLessThan(TOLERANCE);

  const greedy = await model.generate(prompt, { temperature: 0, maxTokens: expected.greedy.ids.length });
  expect(idsOf(greedy.steps)).toEqual(expected.greedy.ids);

  for (const { options, promptIds: start, sequences } of expected.beams) {
    const { maxNewTokens: maxTokens, ...rest } = options;
    const beams = await model.beamSearch(start, { ...rest, maxTokens });
    const ids = beams.map((beam) => idsOf(beam.steps));
    expect(ids, JSON.stringify(options)).toEqual(sequences.map((sequence) => sequence.ids));
  }
}

describe.each(TINY_MODELS)("%s", (name) => {
  const folder = tinyModel(name);
  const expected = expectedOf(name);
  const check = (model: Model): Promise<void> => expectSameResults(model, expected);

  test("with the config of transformers 5", () => withModel(folder, check));

  test("with the config of transformers 4", () =>
    withModel(new Checkpoint(name).configure({}).picked(), check));

  test("after nextword convert", async () => {
    const file = join(scratch, `${name}.gguf`);
    const command = [join(DIST, "cli.js"), "convert", folder, "--type", "f32", "-o", file];
    await promisify(execFile)(process.execPath, command);
    await withModel(file, check);
  });

  test("quantized, it strays less with more bits", async () => {
    const gaps: number[] = [];
    for (const quantize of ["q8_0", "q5_0", "q4_0"] as const) {
      const logits = await logitsOf(folder, expected.promptIds, { quantize, precision: "f32" });
      gaps.push(relativeError(logits, expected.lastLogits));
    }
    expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
    expect(gaps[0]).toBeLessThan(0.05);
  });
});

test("a GGUF file written by the gguf package", () =>
  withModel(join(FIXTURES, "models/llama/model-f32.gguf"), (model) =>
    expectSameResults(model, expectedOf("llama")),
  ));

interface Variant {
  model: string;
  changes: object;
  firstLogits: number[];
}

test.each(readFixture<{ cases: Variant[] }>("config-variants.json").cases)(
  "$model with $changes",
  async ({ model, changes, firstLogits }) => {
    const files = new Checkpoint(model).configure(changes).picked();
    const logits = await logitsOf(files, expectedOf(model).promptIds);
    expect(largestGap(logits.slice(0, firstLogits.length), firstLogits)).toBeLessThan(TOLERANCE);
  },
);

interface RealCase {
  model: string;
  prompt: string;
  promptIds: number[];
  ids: number[];
  logits: number[];
  /** How far transformers' own logits move when it computes in float64. */
  rounding?: number;
}

const realCases = readFixture<{ cases: RealCase[] }>("real-models.json").cases;

test.for([...new Set(realCases.map(({ model }) => model))])("the real %s", async (name, { skip }) => {
  const folder = (await realCheckpoint(name)) ?? skip();
  await withModel(folder, async (model) => {
    for (const { prompt, promptIds, ids, logits, rounding = 0 } of realCases.filter(
      (each) => each.model === name,
    )) {
      expect(idsOf(await model.tokenize(prompt))).toEqual(promptIds);
      const all = await logitsAfter(model, prompt);
      const sampled = ids.map((id) => all[id]);
      expect(largestGap(sampled, logits), prompt).toBeLessThan(Math.max(TOLERANCE, 3 * rounding));
    }
  });
});
