// Spells sets of characters in bytes: as UTF-8, or as they may stand in a JSON string.
import type { Dfa } from "./dfa.ts";
import { type Graph, RETURN, type Spell } from "./graph.ts";
import { spend } from "./limits.ts";
import { memo } from "./memo.ts";
import { clip, includes, LAST_CHARACTER, type Ranges } from "./ranges.ts";

/** One byte of a spelling. It stands for `base` plus the next `bits` of the character, as such or in hex. */
type Digit = [bits: number, base: number, inHex?: boolean];

const TAIL: Digit = [6, 0x80];
const HEX: Digit = [4, 0, true];
const BACKSLASH_U: Digit[] = [
  [0, 0x5c],
  [0, 0x75],
];
const surrogateEscape = (base: number): Digit[] => [
  ...BACKSLASH_U,
  [0, 0xd, true],
  [2, base, true],
  HEX,
  HEX,
];

const UTF8: [low: number, high: number, digits: Digit[]][] = [
  [0x80, 0x7ff, [[5, 0xc0], TAIL]],
  [0x800, 0xffff, [[4, 0xe0], TAIL, TAIL]],
  [0x10000, LAST_CHARACTER, [[3, 0xf0], TAIL, TAIL, TAIL]],
];
const ONE_ESCAPE = [...BACKSLASH_U, HEX, HEX, HEX, HEX];
const TWO_ESCAPES = [...surrogateEscape(0x8), ...surrogateEscape(0xc)];

const UNESCAPED: Ranges = [
  [0x20, 0x21],
  [0x23, 0x5b],
  [0x5d, 0x7f],
];
const ESCAPED: Ranges = [
  [0, 0x1f],
  [0x22, 0x22],
  [0x5c, 0x5c],
];

export class Speller {
  readonly #graph: Graph;
  readonly #parts = new Map<string, number>();
  readonly #strings = new Map<Dfa, Map<boolean, number>>();

  constructor(graph: Graph) {
    this.#graph = graph;
  }

  readonly plain: Spell = (from, set, to) => {
    for (const [low, high] of clip(set, 0, 0x7f)) this.#graph.bytes(low, high, to, from);
    const rest = clip(set, 0x80, LAST_CHARACTER);
    if (rest.length === 0) return;
    spend(rest.length);
    const part = memo(this.#parts, `plain ${rest}`, () => this.#utf8(rest));
    this.#graph.call(part, to, from);
  };

  /** A character that has no rival is spelled as JSON.stringify does, so that it can be forced. */
  readonly #json: Spell = (from, set, to) => {
    const graph = this.#graph;
    if (set.length === 1 && set[0][0] === set[0][1]) {
      graph.text(JSON.stringify(String.fromCodePoint(set[0][0])).slice(1, -1), to, from);
      return;
    }
    for (const run of UNESCAPED)
      for (const [low, high] of clip(set, ...run)) graph.bytes(low, high, to, from);
    // Only free text may escape what needs no escape.
    const isFree = set.some(([low, high]) => low <= 0x20 && high >= 0x7f);
    const rest = isFree
      ? set
      : [...ESCAPED.flatMap((run) => clip(set, ...run)), ...clip(set, 0x80, LAST_CHARACTER)];
    if (rest.length === 0) return;
    spend(rest.length);
    const part = memo(this.#parts, `json ${rest}`, () => this.#escapesAndUtf8(rest));
    graph.call(part, to, from);
  };

  /** A JSON string, with its quotes, of at most `max` characters. */
  string(dfa: Dfa, max: number, to: number, from?: number): number {
    const graph = this.#graph;
    const written = memo(this.#strings, dfa, () => new Map<boolean, number>());
    const write = (counted: boolean) =>
      memo(written, counted, () => graph.automaton(dfa, this.#json, counted));
    return graph.text('"', graph.atMost(max, dfa, write, graph.text('"', to)), from);
  }

  #utf8(set: Ranges): number {
    const first = this.#graph.node();
    for (const [low, high, digits] of UTF8) this.#digits(clip(set, low, high), digits, first);
    return first;
  }

  #escapesAndUtf8(set: Ranges): number {
    const first = this.#utf8(set);
    this.#digits(clip(set, 0, 0xffff), ONE_ESCAPE, first);
    this.#digits(clip(set, 0x10000, LAST_CHARACTER, 0x10000), TWO_ESCAPES, first);
    const letters = [...'"\\/bfnrt'].filter((letter) =>
      includes(set, JSON.parse(`"\\${letter}"`).charCodeAt(0)),
    );
    const afterBackslash = this.#graph.node();
    for (const letter of letters) this.#graph.text(letter, RETURN, afterBackslash);
    return this.#graph.text("\\", afterBackslash, first);
  }

  /** Spells each number of `set` with `digits`, from `from` to RETURN. */
  #digits(set: Ranges, [[bits, base, inHex], ...later]: Digit[], from: number): number {
    const graph = this.#graph;
    const size = 2 ** later.reduce((sum, digit) => sum + digit[0], 0);
    for (let digit = 0; digit < 2 ** bits; digit++) {
      spend(1 + (set.length >> 3));
      const rest = clip(set, digit * size, (digit + 1) * size - 1, digit * size);
      if (rest.length === 0) continue;
      const write = () => this.#digits(rest, later, graph.node());
      const to = later.length === 0 ? RETURN : memo(this.#parts, `${later} ${rest}`, write);

      // The next digits share the edge if this range covers them too.
      const low = base + digit;
      const covering = set.find((range) => range[0] <= digit * size && range[1] >= (digit + 1) * size - 1);
      if (covering) digit = Math.floor((covering[1] + 1) / size) - 1;
      const spelled: Ranges = [[low, base + digit]];
      const runs = inHex
        ? [
            ...clip(spelled, 0, 9, -0x30),
            ...clip(spelled, 10, 15, 10 - 0x41),
            ...clip(spelled, 10, 15, 10 - 0x61),
          ]
        : spelled;
      for (const run of runs) graph.bytes(...run, to, from);
    }
    return from;
  }
}
