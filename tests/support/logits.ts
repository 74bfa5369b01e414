import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { type LoadOptions, load, type Model, type ModelSource } from "nextword";
import { FIXTURES } from "./paths.ts";

/** How far float32 logits may be from those of transformers. */
export const TOLERANCE = 2e-4;

export function readFixture<Content>(path: string): Content {
  return JSON.parse(readFileSync(resolve(FIXTURES, path), "utf8"));
}

/** NaN if the lengths differ, so that every comparison with it fails. */
export function largestGap(actual: ArrayLike<number>, expected: ArrayLike<number>): number {
  if (actual.length !== expected.length) return Number.NaN;
  return Array.from(actual).reduce((gap, value, i) => Math.max(gap, Math.abs(value - expected[i])), 0);
}

/** The length of the difference, as a share of the length of `expected`. */
export function relativeError(actual: Float32Array, expected: number[]): number {
  return Math.hypot(...expected.map((logit, id) => logit - actual[id])) / Math.hypot(...expected);
}

export async function withModel<Result>(
  source: ModelSource,
  use: (model: Model) => Promise<Result>,
  options: LoadOptions = { precision: "f32" },
): Promise<Result> {
  const model = await load(source, { threads: 1, cache: false, ...options });
  try {
    return await use(model);
  } finally {
    model.dispose();
  }
}

export async function logitsAfter(model: Model, prompt: string | number[]): Promise<Float32Array> {
  const session = await model.createSession(prompt);
  const logits = await session.logits();
  session.dispose();
  return logits;
}

export function logitsOf(
  source: ModelSource,
  prompt: string | number[],
  options?: LoadOptions,
): Promise<Float32Array> {
  return withModel(source, (model) => logitsAfter(model, prompt), options);
}
