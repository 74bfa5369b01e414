// Sets of characters, as inclusive ranges in rising order.

export type Range = [low: number, high: number];
export type Ranges = readonly Range[];

export const LAST_CHARACTER = 0x10ffff;

/** All that UTF-8 can spell, which leaves out the surrogates. */
export const CHARACTERS: Ranges = [
  [0, 0xd7ff],
  [0xe000, LAST_CHARACTER],
];

/** The part of `ranges` from `low` to `high`, less `offset`. */
export function clip(ranges: Ranges, low: number, high: number, offset = 0): Range[] {
  const inside: Range[] = [];
  for (const range of ranges) {
    if (range[0] > high) break;
    const from = Math.max(range[0], low);
    const to = Math.min(range[1], high);
    if (from <= to) inside.push([from - offset, to - offset]);
  }
  return inside;
}

export function append(ranges: Range[], low: number, high: number): void {
  const last = ranges.at(-1);
  if (last?.[1] === low - 1) last[1] = high;
  else ranges.push([low, high]);
}

export function includes(ranges: Ranges, character: number): boolean {
  return ranges.some((range) => range[0] <= character && character <= range[1]);
}

export function codePoints(text: string): number[] {
  return Array.from(text, (character) => character.codePointAt(0) as number);
}
