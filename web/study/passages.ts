import type { Model, Token } from "nextword";
import { checkWhole, invalid } from "./checks.ts";
import { cleanProse } from "./text.ts";
import type { PassageOptions } from "./types.ts";

export const PASSAGE_OPTIONS = ["samples", "promptTokens", "maxTokens", "signal"];

/** A prompt, and the tokens with which the text goes on. */
export interface Passage {
  prompt: string;
  continuation: number[];
}

export interface Passages {
  passages: Passage[];
  promptTokens: number;
  maxTokens: number;
  textChecksum: number;
}

/** Splits the text into equal parts, and takes a passage from each, at a sentence's start if there is room. */
export async function takePassages(
  model: Model,
  text: string,
  options: PassageOptions,
  defaultSamples: number,
): Promise<Passages> {
  const { promptTokens = 32, maxTokens = 200 } = options;
  if (typeof text !== "string") throw invalid("The text must be a string. For bytes, use decodeText().");
  checkWhole("promptTokens", promptTokens, 1);
  checkWhole("maxTokens", maxTokens, 1);
  const length = promptTokens + maxTokens;
  if (length >= model.info.contextLength) {
    throw invalid(
      `promptTokens and maxTokens must add up to less than the context, ${model.info.contextLength}.`,
    );
  }

  const prose = cleanProse(text);
  const tokens = await model.tokenize(prose);
  const room = Math.floor(tokens.length / length);
  const { samples = Math.max(2, Math.min(room, defaultSamples)) } = options;
  checkWhole("samples", samples, 2);
  if (samples > room) {
    throw invalid(
      `The text has ${tokens.length} tokens, but ${samples} passages of ${length} need ${samples * length}. ` +
        "Give more text, or lower samples, promptTokens or maxTokens.",
    );
  }

  const partLength = Math.floor(tokens.length / samples);
  // From the middle of each part, so that the first passage is not a title page.
  const halfway = Math.floor((partLength - length) / 2);
  const passages = Array.from({ length: samples }, async (_, i): Promise<Passage> => {
    const part = tokens.slice(i * partLength, (i + 1) * partLength);
    const start = halfway + bestStart(part.slice(halfway, partLength - length + 1));
    // The prompt gives up a character that it would hold only a part of.
    const whole = part.slice(start, start + promptTokens + 1).findLastIndex(startsCharacter);
    const end = start + (whole > 0 ? whole : promptTokens);
    const ids = (from: number, to: number): number[] => part.slice(from, to).map(({ id }) => id);
    return {
      prompt: (await model.detokenize(ids(start, end))).trimStart(),
      continuation: ids(end, end + maxTokens),
    };
  });
  return { passages: await Promise.all(passages), promptTokens, maxTokens, textChecksum: checksum(prose) };
}

function startsCharacter({ bytes: [first = 0] }: Token): boolean {
  return (first & 0xc0) !== 0x80;
}

/** The first start of a sentence, or else of a word, or else of a character. */
function bestStart(tokens: readonly Token[]): number {
  const sentence = tokens.findIndex((token, i) => {
    const before = tokens[i - 1]?.text ?? "";
    const after = token.text + (tokens[i + 1]?.text ?? "");
    return /[\n。]$/.test(before) ? /^\S/.test(after) : /[.!?]$/.test(before) && /^ [^\p{Ll}]/u.test(after);
  });
  const word = tokens.findIndex(({ text }) => text.startsWith(" "));
  return [sentence, word, tokens.findIndex(startsCharacter)].find((index) => index >= 0) ?? 0;
}

/** FNV-1a. It only has to notice that a resumed study was given another text. */
function checksum(text: string): number {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(text)) hash = Math.imul(hash ^ byte, 0x01000193);
  return hash >>> 0;
}
