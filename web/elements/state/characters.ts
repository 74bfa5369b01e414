/** A token is a run of bytes, which may start or end inside a character. */
import type { Token } from "nextword";

const LONGEST_CHARACTER = 4;

function continues(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** The bytes of a character that `bytes` begins at its end and does not finish. */
function unfinishedEnd(bytes: readonly number[]): number[] {
  const start = bytes.findLastIndex((byte) => !continues(byte));
  const length = Math.clz32(~(bytes[start] ?? 0) << 24);
  return start >= 0 && length <= LONGEST_CHARACTER && bytes.length - start < length ? bytes.slice(start) : [];
}

/** The bytes of a character that these tokens leave unfinished. */
export function unfinished(tokens: readonly Token[]): number[] {
  return unfinishedEnd(tokens.slice(1 - LONGEST_CHARACTER).flatMap(({ bytes }) => [...bytes]));
}

/** A token's bytes in three: the end of an earlier character, whole characters, and the start of another. */
export function splitBytes({ bytes }: Token): [number[], number[], number[]] {
  const all = [...bytes];
  const first = all.findIndex((byte) => !continues(byte));
  const rest = first < 0 ? [] : all.splice(first);
  const last = unfinishedEnd(rest);
  return [all, rest.slice(0, rest.length - last.length), last];
}

/** Groups the tokens that share a character. Most groups are of one. */
export function clusters<T extends Token>(tokens: readonly T[]): T[][] {
  const groups: T[][] = [];
  for (const token of tokens) {
    const open = groups.at(-1);
    if (open && continues(token.bytes[0] ?? 0) && unfinished(open).length > 0) open.push(token);
    else groups.push([token]);
  }
  return groups;
}
