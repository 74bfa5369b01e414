/** The options that each call takes. */
import { invalid } from "../errors.ts";
import type { WireText } from "../protocol.ts";
import type {
  Abortable,
  BeamOptions,
  Dry,
  Generating,
  Inspecting,
  Limits,
  Penalties,
  Probing,
  Sampling,
  Scoring,
  StageName,
  Stepping,
} from "../types.ts";
import {
  boolean,
  type Check,
  callback,
  fieldsOf,
  integer,
  isRecord,
  listOf,
  number,
  oneOf,
  plainCopy,
  recordOf,
  rule,
  type Schema,
  string,
} from "./checks.ts";
import { promptData } from "./prompt-data.ts";

/** Far more than any context, and little enough to tokenize within 32-bit memory. */
const MAX_TEXT_LENGTH = 2 ** 24;

export const text: Check = (value, name) => {
  string(value, name);
  const { length } = value as string;
  if (length > MAX_TEXT_LENGTH)
    throw invalid(`${name} has ${length} characters; the limit is ${MAX_TEXT_LENGTH}.`);
};
export const tokenIds: Check = listOf(integer(0));
const stringOrArray: Check = rule("a string or an array", (v) => typeof v === "string" || Array.isArray(v));

export function checkedText(value: unknown, name: string): WireText {
  stringOrArray(value, name);
  (Array.isArray(value) ? tokenIds : text)(value, name);
  return plainCopy(value as WireText);
}

const MAX_CHOICES = 100_000;

export function checkedChoices(value: unknown): string[] {
  rule(
    `a list of 1 to ${MAX_CHOICES} texts`,
    (v) => Array.isArray(v) && v.length > 0 && v.length <= MAX_CHOICES,
  )(value, "choices");
  listOf(filledString)(value, "choices");
  return promptData(value as string[], "choices");
}

export const table: Check = recordOf(recordOf(number));

const filledString: Check = rule("a string that is not empty", (v) => typeof v === "string" && v !== "");

const logitBias: Check = (value, name) => {
  recordOf(number)(value, name);
  const tokenId = rule("a token id", (key) => /^\d{1,9}$/.test(String(key)));
  for (const key of Object.keys(value as object)) tokenId(key, `Each key of ${name}`);
};

const conformalBin: Check = (value, name) => {
  rule("an object with maxEntropy and topP", (v) => isRecord(v) && Object.keys(v).length === 2)(value, name);
  for (const key of ["maxEntropy", "topP"]) number((value as Record<string, unknown>)[key], `${name}.${key}`);
};

export const abortable: Schema<Abortable> = {
  signal: rule("an AbortSignal", (v) => isRecord(v) && typeof v.throwIfAborted === "function"),
};
export const seeded: Schema<{ seed?: number }> = { seed: integer(0, 2 ** 32 - 1) };

const penalties: Schema<Penalties> = {
  logitBias,
  repetitionPenalty: number,
  frequencyPenalty: number,
  presencePenalty: number,
  dry: fieldsOf<Dry>(
    { multiplier: number, base: number, allowedLength: number, breakers: listOf(string) },
    "multiplier",
  ),
  noRepeatNgramSize: integer(0),
};

export const stages: Record<StageName, Check> = {
  ...penalties,
  temperature: number,
  topNSigma: number,
  topK: integer(0),
  topP: number,
  conformal: listOf(conformalBin),
  minP: number,
  typicalP: number,
  epsilonCutoff: number,
  etaCutoff: number,
};

const sampling: Schema<Sampling> = {
  ...stages,
  ...seeded,
  order: listOf(oneOf(...Object.keys(stages))),
  topLogprobs: integer(0),
};

export const limits: Schema<Limits> = { ...abortable, maxTokens: integer(0), stop: listOf(filledString) };

export const inspecting: Schema<Sampling & Inspecting> = {
  ...sampling,
  top: integer(0),
  draw: number,
  draws: integer(0),
};

export const probing: Schema<Probing> = { ...abortable, position: integer(0), top: integer(0, 1000) };

export const scoring: Schema<Scoring> = { ...abortable, topLogprobs: sampling.topLogprobs };

export const stepping: Schema<Stepping> = { ...sampling, draw: number, token: integer(0) };

export const generating: Schema<Generating> = {
  ...sampling,
  ...limits,
  speculate: oneOf("lookup", "draft"),
  ignoreEos: boolean,
};

export const beamSearching: Schema<BeamOptions> = {
  ...penalties,
  ...limits,
  numBeams: integer(1),
  lengthPenalty: number,
  earlyStopping: boolean,
  onStep: callback,
};
