// Reads a regular expression, which RegExp has already found well formed, into a nondeterministic automaton.
import { characterClass } from "./character-class.ts";
import { MAX_NESTING, refuse, spend, tooLarge } from "./limits.ts";
import { memo } from "./memo.ts";
import type { Ranges } from "./ranges.ts";

/** What came before a place in the text, as far as ^ and \b care. */
export type Before = "start" | "word" | "line" | "other";

/** A condition on the rest of the text. */
export type Node =
  | { kind: "end" | "anything" }
  | { kind: "character"; set: Ranges; next: Node }
  | { kind: "either"; options: Node[] }
  | { kind: "ahead"; test: Node; negated: boolean; next: Node }
  | { kind: "behind"; pick: (before: Before) => Node };

export interface Nfa {
  start: Node;
  /** Every set that the nodes use. */
  sets: Ranges[];
  /** Empty unless the pattern asks for them. */
  word: Ranges;
  line: Ranges;
}

/** A part of the pattern: it makes its nodes, given what follows it. */
type Piece = (next: Node) => Node;

const END: Node = { kind: "end" };
const ANYTHING: Node = { kind: "anything" };
const either = (...options: Node[]): Node => ({ kind: "either", options });
const ahead = (test: Node, negated: boolean, next: Node): Node => ({ kind: "ahead", test, negated, next });

const QUANTIFIER = /(?:([*+?])|\{(\d+)(,(\d*))?\})\??/y;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[a-zA-Z]|0[0-7]{0,2}|[^c])/y;
const UNICODE_ESCAPE = /\\(?:[pPu]\{[^}]*\}|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)/y;

function repeat(piece: Piece, min: number, max: number): Piece {
  return (next) => {
    spend(4 * (max === Infinity ? min + 1 : max));
    let first = next;
    if (max === Infinity) {
      const options = [next];
      first = { kind: "either", options };
      options.push(piece(first));
    } else {
      for (let count = min; count < max; count++) first = either(piece(first), next);
    }
    for (let count = 0; count < min; count++) first = piece(first);
    return first;
  };
}

/** With `whole`, the pattern must match all of a text. Otherwise it may match any part. */
export function parseRegex(source: string, flags: string, whole: boolean): Nfa {
  const isUnicode = /[uv]/.test(flags);
  const classFlags = flags.replace(/[^isuv]/g, "");
  const sets = new Map<string | number, Ranges>();
  const classOf = (atom: string) => memo(sets, atom, () => characterClass(atom, classFlags));
  let word: Ranges = [];
  let line: Ranges = [];
  let at = 0;

  function take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = at;
    const found = token.exec(source);
    if (found) at = token.lastIndex;
    return found;
  }

  function oneOf(set: Ranges): Piece {
    return (next) => {
      spend(2);
      return { kind: "character", set, next };
    };
  }

  function alternatives(depth: number): Piece {
    if (depth > MAX_NESTING) tooLarge(MAX_NESTING, "levels of nesting");
    const branches: Piece[][] = [[]];
    while (at < source.length && source[at] !== ")") {
      if (take(/\|/y)) branches.push([]);
      else branches[branches.length - 1].push(quantified(assertion() ?? group(depth) ?? character()));
    }
    return (next) => {
      spend(branches.reduce((sum, pieces) => sum + pieces.length + 1, 0));
      const options = branches.map((pieces) => pieces.reduceRight((after, piece) => piece(after), next));
      return { kind: "either", options };
    };
  }

  function quantified(piece: Piece): Piece {
    const found = take(QUANTIFIER);
    if (!found) return piece;
    const [, sign, min, comma, max] = found;
    if (sign) return repeat(piece, sign === "+" ? 1 : 0, sign === "?" ? 1 : Infinity);
    return repeat(piece, Number(min), Number(comma ? max || Infinity : min));
  }

  function assertion(): Piece | undefined {
    const sign = take(/[$^]|\\[bB]/y)?.[0];
    if (!sign) return undefined;
    if (sign.length > 1) word = classOf("\\w");
    else if (flags.includes("m")) line = classOf("[\\n\\r\\u2028\\u2029]");

    if (sign === "$")
      return (next) => ahead(line.length > 0 ? either(END, oneOf(line)(ANYTHING)) : END, false, next);
    return (next) => {
      if (sign === "^") {
        return {
          kind: "behind",
          pick: (before) => (before === "start" || before === "line" ? next : either()),
        };
      }
      const [needsWord, needsOther] = [false, true].map((negated) =>
        ahead(oneOf(word)(ANYTHING), negated, next),
      );
      return {
        kind: "behind",
        pick: (before) => ((before === "word") === (sign === "\\b") ? needsOther : needsWord),
      };
    };
  }

  function group(depth: number): Piece | undefined {
    if (take(/\(\?<[=!]/y)) refuse("lookbehind is not supported");
    const opening = take(/\((?:\?(?:([=!])|:|<[^>]*>))?/y);
    if (!opening) return undefined;
    if (source[at] === "?") refuse("a group that sets flags is not supported");
    const inside = alternatives(depth + 1);
    at++;
    return opening[1] ? (next) => ahead(inside(ANYTHING), opening[1] === "!", next) : inside;
  }

  function character(): Piece {
    if (take(/\\(?:[1-9]|k<)/y)) refuse("a backreference is not supported");
    const first = at;
    if (source[at] === "[") skipClass();
    else if (!(isUnicode && take(UNICODE_ESCAPE)) && !take(ESCAPE) && !take(/\./y)) return literal();
    const atom = source.slice(first, at);
    if (flags.includes("v") && mayMatchStrings(atom))
      refuse(`${atom} matches strings, which is not supported`);
    return oneOf(classOf(atom));
  }

  function skipClass(): void {
    let depth = 0;
    do {
      const sign = source[at++];
      if (sign === "\\") at++;
      else if (sign === "]") depth--;
      else if (sign === "[" && (depth === 0 || flags.includes("v"))) depth++;
    } while (depth > 0);
  }

  function literal(): Piece {
    const code = isUnicode ? (source.codePointAt(at) as number) : source.charCodeAt(at);
    const text = String.fromCodePoint(code);
    at += text.length;
    if (flags.includes("i")) return oneOf(classOf(text.replace(/[\\\]{}]/, "\\$&")));
    return oneOf(memo(sets, code, (): Ranges => [[code, code]]));
  }

  const pattern = alternatives(0);
  const start = whole ? pattern(END) : repeat(oneOf(classOf("[^]")), 0, Infinity)(pattern(ANYTHING));
  return { start, sets: [...sets.values()], word, line };
}

/** Only a class of single characters can be negated. */
function mayMatchStrings(atom: string): boolean {
  try {
    return !new RegExp(`[^${atom}]`, "v");
  } catch {
    return true;
  }
}
