/** The options that each call takes. */

import { isRecord } from "../../shared/json.ts";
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
  Processing,
  Sampling,
  Scoring,
  SessionOptions,
  StageName,
  Stepping,
} from "../types.ts";
import {
  boolean,
  type Check,
  callback,
  fieldsOf,
  integer,
  listOf,
  MAX_INT32,
  number,
  oneOf,
  record,
  recordOf,
  rule,
  type Schema,
  string,
} from "./checks.ts";
import { checkListed, checkSize, MAX_TABLE_KEY_LENGTH, MAX_TABLE_KEYS, MAX_TEXT_LENGTH } from "./limits.ts";
import { promptData } from "./prompt-data.ts";

export const text: Check = (value, name) => {
  string(value, name);
  checkSize(name, (value as string).length, "characters", MAX_TEXT_LENGTH);
};

export const tokenId: Check = integer(0);

export const tokenIds: Check = (value, name) => {
  // Naming each of millions of ids would take seconds, so that is left for a list with a fault.
  const isFaulty = (id: number): boolean => typeof id !== "number" || id !== (id & MAX_INT32);
  if (!Array.isArray(value) || value.length > MAX_TEXT_LENGTH || value.findIndex(isFaulty) >= 0)
    listOf(tokenId, MAX_TEXT_LENGTH)(value, name);
};

const stringOrArray: Check = rule("a string or an array", (v) => typeof v === "string" || Array.isArray(v));

export function checkedText(value: unknown, name: string): WireText {
  stringOrArray(value, name);
  (Array.isArray(value) ? tokenIds : text)(value, name);
  return Array.isArray(value) ? [...value] : (value as string);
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

/** Rows may be one object over and over, so the sizes come first, and are checked on the way. */
export const table: Check = (value, name) => {
  let entries = 0;
  let characters = 0;
  const measure: Check = (part, path) => {
    record(part, path);
    for (const { length } of Object.keys(part as object)) {
      checkSize("A key of the table", length, "characters", MAX_TABLE_KEY_LENGTH);
      characters += length;
      entries++;
    }
    checkSize(name, characters, "or more characters", MAX_TEXT_LENGTH);
    checkSize(name, entries, "or more keys", MAX_TABLE_KEYS);
  };
  measure(value, name);
  recordOf(measure)(value, name);
  recordOf(recordOf(number))(value, name);
};

/** The limits of a chat apply to the list as a whole. */
function textsOf(item: Check): Check {
  return (value, name) => {
    listOf(item)(value, name);
    promptData(value, name);
  };
}

const filledString: Check = rule("a string that is not empty", (v) => typeof v === "string" && v !== "");

const logitBias: Check = (value, name) => {
  recordOf(number)(value, name);
  const spellsId = rule("a token id", (key) => /^\d{1,9}$/.test(String(key)));
  for (const key of Object.keys(value as object)) spellsId(key, `Each key of ${name}`);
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
    { multiplier: number, base: number, allowedLength: number, breakers: textsOf(string) },
    "multiplier",
  ),
  noRepeatNgramSize: number,
};

/** Only their types. The values that each takes are in src/sampling/stages.cc. */
export const stages: Record<StageName, Check> = {
  ...penalties,
  temperature: number,
  topNSigma: number,
  topK: number,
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

export const processing: Schema<Processing> = { processLogits: callback };

export const limits: Schema<Limits> = { ...abortable, maxTokens: integer(0), stop: textsOf(filledString) };

export const inspecting: Schema<Sampling & Inspecting> = {
  ...sampling,
  top: integer(0),
  draw: number,
  draws: integer(0),
};

/** A trace lists `top` tokens for the model, and for each stage that is on. */
export function checkTraceSize(options: Sampling & Inspecting, vocabSize: number): void {
  const lists = 1 + Object.keys(options).filter((name) => name in stages).length;
  checkListed(lists * Math.min(options.top ?? 0, vocabSize), "top");
}

export const probing: Schema<Probing> = { ...abortable, position: integer(0), top: integer(0, 1000) };

export const scoring: Schema<Scoring> = { ...abortable, topLogprobs: sampling.topLogprobs };

export const stepping: Schema<Stepping> = { ...sampling, ...processing, draw: number, token: integer(0) };

export const generating: Schema<Generating> = {
  ...sampling,
  ...processing,
  ...limits,
  speculate: oneOf("lookup", "draft", false),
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

export const opening: Schema<Abortable & SessionOptions & { seed?: number }> = {
  ...abortable,
  ...seeded,
  store: rule("true, false or a name of 1 to 1,000 characters", (store) =>
    typeof store === "string" ? store.length > 0 && store.length <= 1000 : typeof store === "boolean",
  ),
};
