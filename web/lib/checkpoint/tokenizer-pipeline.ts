// Recognises the steps that a tokenizer.json puts before BPE, by their structure and never by a model's name.

import { isRecord } from "../../shared/json.ts";
import { NextwordError } from "../errors.ts";
import type { JsonObject } from "./text-files.ts";

export type Pipeline =
  | {
      readonly model: "gpt2";
      /** llama.cpp's name for the pre-tokenizer. */
      readonly pre: string;
      readonly nfc: boolean;
    }
  | {
      readonly model: "llama";
      readonly spacePrefix: boolean;
      /** Set if the prefix is left out before a space: the stretches of text that get one. */
      readonly metaspace?: "first" | "always";
    };

/** The fields that a step must have. A list gives several values that will do. */
type Pattern = { readonly [field: string]: Pattern | readonly unknown[] | string | boolean };

const GPT2_SPLIT: Pattern = { type: "ByteLevel", add_prefix_space: false, use_regex: [true, undefined] };
const BYTES_ONLY: Pattern = { type: "ByteLevel", add_prefix_space: false, use_regex: false };
const SINGLE_DIGITS: Pattern = { type: "Digits", individual_digits: true };

/** Llama 3's expression leaves no text unmatched, so to remove all else is the same as to isolate its matches. */
const KEEP_MATCHES: Pattern = { behavior: "Removed", invert: true };

const ISOLATE: Pattern = { behavior: "Isolated", invert: false };

/** Qwen3.5 counts `marks` as letters. */
function llama3Split(number: string, behavior = ISOLATE, marks = ""): Pattern {
  const letter = marks ? String.raw`[\p{L}${marks}]` : String.raw`\p{L}`;
  const letters = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?${letter}+`;
  const rest = String.raw` ?[^\s\p{L}${marks}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  const pattern = { Regex: `${letters}|${number}|${rest}` };
  return { type: "Split", pattern, ...behavior };
}

const BYTE_LEVEL_SPLITS: readonly (readonly [name: string, steps: readonly Pattern[]])[] = [
  ["gpt-2", [GPT2_SPLIT]],
  ["smollm", [SINGLE_DIGITS, GPT2_SPLIT]],
  ["llama-bpe", [llama3Split(String.raw`\p{N}{1,3}`), BYTES_ONLY]],
  ["llama-bpe", [llama3Split(String.raw`\p{N}{1,3}`, KEEP_MATCHES), BYTES_ONLY]],
  ["qwen2", [llama3Split(String.raw`\p{N}`), BYTES_ONLY]],
  ["qwen35", [llama3Split(String.raw`\p{N}`, ISOLATE, String.raw`\p{M}`), BYTES_ONLY]],
];

const NFC: Pattern = { type: "NFC" };
const PREPEND_SPACE: Pattern = { type: "Prepend", prepend: "▁" };
const ESCAPE_SPACES: Pattern = { type: "Replace", pattern: { String: " " }, content: "▁" };
const SPLIT_AT_SPACES: Pattern = { type: "Split", pattern: { String: " " }, invert: false };
const METASPACE: Pattern = { type: "Metaspace", replacement: "▁", split: false };

export function readPipeline(tokenizer: JsonObject, model: JsonObject): Pipeline {
  checkModel(model);
  const normalizers = flatten(tokenizer.normalizer, "normalizers");
  const splitters = flatten(tokenizer.pre_tokenizer, "pretokenizers");
  return splitters.some((step) => step.type === "ByteLevel")
    ? readByteLevel(normalizers, splitters)
    : readSentencePiece(normalizers, splitters, model);
}

/** The steps of a stage, which is null, one step, or a sequence with its steps in the field `listName`. */
export function flatten(stage: unknown, listName: string, depth = 0): JsonObject[] {
  if (stage === null || stage === undefined) return [];
  if (isRecord(stage) && stage.type !== "Sequence") return [stage];
  const steps = isRecord(stage) ? stage[listName] : undefined;
  if (!Array.isArray(steps) || depth === 8) throw badTokenizer(`malformed ${listName}`);
  return steps.flatMap((step) => flatten(step, listName, depth + 1));
}

export function badTokenizer(what: string): NextwordError {
  return new NextwordError("bad-model", `tokenizer.json has ${what}.`);
}

export function unsupportedTokenizer(what: string): NextwordError {
  const supported =
    "the BPE tokenizers of GPT-2, GPT-NeoX, SmolLM, Llama 2 and 3, Qwen 2 to 3.5, LFM2, Gemma and Granite";
  return new NextwordError("unsupported", `tokenizer.json has ${what}. Nextword supports only ${supported}.`);
}

function checkModel(model: JsonObject): void {
  // Old files, such as GPT-2's, give no type.
  if (model.type === undefined ? model.merges === undefined : model.type !== "BPE") {
    throw unsupportedTokenizer(typeof model.type === "string" ? `a ${model.type} model` : "no BPE model");
  }
  for (const field of ["dropout", "continuing_subword_prefix", "end_of_word_suffix"]) {
    if (model[field]) throw unsupportedTokenizer(`a BPE model with ${field}`);
  }
}

function readByteLevel(normalizers: readonly JsonObject[], splitters: readonly JsonObject[]): Pipeline {
  const nfc = matchAll(normalizers, [NFC]);
  if (!nfc && normalizers.length > 0) throw unsupportedSteps("normalizer", normalizers);
  const known = BYTE_LEVEL_SPLITS.find(([, patterns]) => matchAll(splitters, patterns));
  if (!known) throw unsupportedSteps("pre-tokenizer", splitters);
  return { model: "gpt2", pre: known[0], nfc };
}

function readSentencePiece(
  normalizers: readonly JsonObject[],
  splitters: readonly JsonObject[],
  model: JsonObject,
): Pipeline {
  if (model.byte_fallback !== true)
    throw unsupportedTokenizer("a BPE model with neither bytes nor byte fallback");
  const spacePrefix = matchAll(normalizers, [PREPEND_SPACE, ESCAPE_SPACES]);
  if (spacePrefix || matchAll(normalizers, [ESCAPE_SPACES])) {
    // No space is left to split at.
    if (splitters.length === 0 || matchAll(splitters, [SPLIT_AT_SPACES]))
      return { model: "llama", spacePrefix };
  } else if (normalizers.length > 0) {
    throw unsupportedSteps("normalizer", normalizers);
  } else if (matchAll(splitters, [METASPACE])) {
    const scheme = splitters[0]?.prepend_scheme;
    if (scheme === "never") return { model: "llama", spacePrefix: false };
    if (scheme === "first" || scheme === "always")
      return { model: "llama", spacePrefix: true, metaspace: scheme };
  }
  throw unsupportedSteps("pre-tokenizer", splitters);
}

function matchAll(steps: readonly JsonObject[], patterns: readonly Pattern[]): boolean {
  return steps.length === patterns.length && patterns.every((pattern, index) => match(steps[index], pattern));
}

function match(value: unknown, pattern: unknown): boolean {
  if (Array.isArray(pattern)) return pattern.includes(value);
  if (!isRecord(pattern)) return value === pattern;
  return isRecord(value) && Object.entries(pattern).every(([field, part]) => match(value[field], part));
}

function unsupportedSteps(stage: string, steps: readonly JsonObject[]): NextwordError {
  // Only plain fields are shown, since an object may nest too deeply to print.
  const shown = steps.slice(0, 8).map((step) => {
    const fields = Object.entries({ ...step, ...(isRecord(step.pattern) ? step.pattern : {}) });
    return Object.fromEntries(fields.filter(([, value]) => typeof value !== "object"));
  });
  return unsupportedTokenizer(`the ${stage} ${JSON.stringify(shown).slice(0, 400)}`);
}
