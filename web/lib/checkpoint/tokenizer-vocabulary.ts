// Reads the tokens and merges of a tokenizer.json.

import { isRecord } from "../../shared/json.ts";
import type { JsonObject } from "./text-files.ts";
import { badTokenizer, type Pipeline, unsupportedTokenizer } from "./tokenizer-pipeline.ts";

/** GGUF's numbers for the types of token. */
export const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5, byte: 6 } as const;

/** The limit of the tokenizer in src/tokenizer/vocabulary.h. */
const MAX_TOKENS = 1 << 21;
const BYTE_TOKEN = /^<0x[0-9A-F]{2}>$/;

export interface Vocabulary {
  /** By id. */
  readonly tokens: string[];
  readonly types: number[];
  /** Each is two tokens with a space between. */
  readonly merges: string[];
  /** The added tokens that are looked for only after SentencePiece's normalizer has dealt with spaces. */
  readonly normalizedIds: number[];
}

/**
 * With `rows`, there is one token for each row of the model's embedding: spare rows get unused tokens,
 * and added tokens past the last row, such as Gemma's image token, are left out.
 */
export function readVocabulary(
  model: JsonObject,
  addedTokens: unknown,
  pipeline: Pipeline,
  rows: number | undefined,
): Vocabulary {
  const pieces = model.vocab;
  if (!isRecord(pieces)) throw badTokenizer("no vocabulary");
  const spellings = Object.keys(pieces);
  const added = readAddedTokens(addedTokens ?? [], pipeline);
  const piecesEnd = spellings.reduce((end, spelling) => Math.max(end, checkId(pieces[spelling]) + 1), 0);
  const size = rows ?? added.reduce((end, { id }) => Math.max(end, id + 1), piecesEnd);
  if (piecesEnd > size) throw badTokenizer(`${piecesEnd} tokens, but the model has only ${size}`);

  const tokens = new Array<string>(size).fill("");
  const types = new Array<number>(size).fill(TOKEN_TYPE.unused);
  const place = (id: number, spelling: string, type: number): void => {
    if (types[id] !== TOKEN_TYPE.unused && tokens[id] !== spelling)
      throw badTokenizer(`two tokens with id ${id}`);
    tokens[id] = spelling;
    types[id] = type;
  };
  for (const spelling of spellings) {
    const isByte = pipeline.model === "llama" && BYTE_TOKEN.test(spelling);
    place(checkId(pieces[spelling]), spelling, isByte ? TOKEN_TYPE.byte : TOKEN_TYPE.normal);
  }
  for (const { id, content, type } of added) {
    if (id < size) place(id, content, type);
  }
  types.forEach((type, id) => {
    if (type === TOKEN_TYPE.unused) tokens[id] = `[PAD${id}]`;
  });
  const normalizedIds = added.filter(({ id, normalized }) => normalized && id < size).map(({ id }) => id);
  return { tokens, types, merges: readMerges(model.merges), normalizedIds };
}

/** llama.cpp ranks SentencePiece's merges by the score of the token that they make. */
export function scoresFromMerges({ tokens, merges }: Vocabulary): number[] {
  const scores = new Map<string, number>();
  merges.forEach((merge, rank) => {
    const token = merge.replace(" ", "");
    if (!scores.has(token)) scores.set(token, -rank);
  });
  return tokens.map((token) => scores.get(token) ?? -merges.length);
}

function checkId(id: unknown): number {
  if (typeof id === "number" && Number.isInteger(id) && id >= 0 && id < MAX_TOKENS) return id;
  throw badTokenizer(`a token whose id is not a whole number below ${MAX_TOKENS}`);
}

interface AddedToken {
  readonly id: number;
  readonly content: string;
  readonly type: number;
  readonly normalized: boolean;
}

function readAddedTokens(list: unknown, pipeline: Pipeline): AddedToken[] {
  if (!Array.isArray(list)) throw badTokenizer("malformed added_tokens");
  return list.map((token: unknown) => {
    if (!isRecord(token) || typeof token.content !== "string") throw badTokenizer("a malformed added token");
    const normalized = pipeline.model === "llama" && !token.special && Boolean(token.normalized);
    // Where a space goes before the text, such a token would take one or pass one on.
    const flags = [
      "single_word",
      "lstrip",
      "rstrip",
      ...(normalized && pipeline.spacePrefix ? ["normalized"] : []),
    ];
    const flag = flags.find((name) => token[name]);
    if (flag)
      throw unsupportedTokenizer(
        `the added token ${JSON.stringify(token.content.slice(0, 80))} with ${flag}`,
      );
    const type = token.special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined;
    return { id: checkId(token.id), content: token.content, type, normalized };
  });
}

function readMerges(merges: unknown): string[] {
  if (!Array.isArray(merges)) throw badTokenizer("no list of merges");
  return merges.map((merge: unknown, rank) => {
    const isPair =
      Array.isArray(merge) && merge.length === 2 && merge.every((part) => typeof part === "string");
    const text = isPair ? merge.join(" ") : merge;
    if (typeof text === "string" && /^[^ ]+ [^ ]+$/.test(text)) return text;
    throw badTokenizer(`a merge, number ${rank}, that is not two tokens without spaces`);
  });
}
