// Asks the engine's own RegExp which characters a class matches, so that \p{…}, \s and the flag i mean here
// just what they mean there.
import { spend } from "./limits.ts";
import { memo } from "./memo.ts";
import { append, CHARACTERS, clip, LAST_CHARACTER, type Range, type Ranges } from "./ranges.ts";

const PLANE = 0x10000;

/** Strings of consecutive characters, made when first needed. */
const runs = new Map<string, string>();

function runOf(low: number, high: number): string {
  return memo(runs, `${low} ${high}`, () => {
    let run = "";
    for (let first = low; first <= high; first += 4096) {
      const chunk = [];
      for (let character = first; character <= Math.min(high, first + 4095); character++)
        chunk.push(character);
      run += String.fromCodePoint(...chunk);
    }
    return run;
  });
}

/** The last character that `atom` may treat in a way of its own. It treats all later ones alike. */
function lastSingledOut(atom: string, flags: string): number {
  const isUnicode = /[uv]/.test(flags);
  if (isUnicode && /\\[pP]|\\u[{dD]|[\ud800-\udfff]/.test(atom)) return LAST_CHARACTER;
  return /^\.$|\\[sSux0-7]|[^ -~]/.test(atom) || (isUnicode && flags.includes("i")) ? PLANE - 1 : 127;
}

/** `atom` matches one character or, without the flag u or v, one UTF-16 unit. */
export function characterClass(atom: string, flags: string): Ranges {
  const alphabet: Ranges = /[uv]/.test(flags) ? CHARACTERS : [[0, PLANE - 1]];
  const last = lastSingledOut(atom, flags);
  spend(100 + (last >> 3));

  const found: Range[] = [];
  const search = new RegExp(`(?:${atom}){1,1024}`, `${flags}g`);
  for (const [low, high] of [
    ...clip(alphabet, 0, Math.min(last, PLANE - 1)),
    ...clip(alphabet, PLANE, last),
  ]) {
    const width = low < PLANE ? 1 : 2;
    for (const { 0: run, index } of runOf(low, high).matchAll(search)) {
      append(found, low + index / width, low + (index + run.length) / width - 1);
    }
  }
  const rest = clip(alphabet, last + 1, LAST_CHARACTER);
  if (rest.length > 0 && search.test(String.fromCodePoint(last + 1))) {
    for (const [low, high] of rest) append(found, low, high);
  }
  return found;
}
