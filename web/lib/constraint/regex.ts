// From a regular expression to a deterministic automaton. A state is a Boolean formula over the parser's nodes,
// which is the subset construction with room for lookahead.
import { invalid } from "../errors.ts";
import { type Dfa, explore, isSurrogate } from "./dfa.ts";
import { MAX_NESTING, MAX_PATTERN_LENGTH, spend, tooLarge } from "./limits.ts";
import { memo } from "./memo.ts";
import { CHARACTERS, clip, includes, type Ranges } from "./ranges.ts";
import { type Before, type Nfa, type Node, parseRegex } from "./regex-parser.ts";

interface Formula {
  id: number;
  depth: number;
  operator: "or" | "and" | "not" | "node";
  parts: Formula[];
  node?: Node;
}

const TRUE: Formula = { id: 0, depth: 0, operator: "and", parts: [] };
const FALSE: Formula = { id: 1, depth: 0, operator: "or", parts: [] };

/** Makes formulas so that equal ones are the same object. */
class Formulas {
  readonly #known = new Map<Node | string, Formula>();

  #make(key: Node | string, operator: Formula["operator"], parts: Formula[], node?: Node): Formula {
    return memo(this.#known, key, () => {
      const depth = parts.reduce((deepest, part) => Math.max(deepest, part.depth + 1), 0);
      if (depth > MAX_NESTING) tooLarge(MAX_NESTING, "levels of lookahead");
      return { id: this.#known.size + 2, depth, operator, parts, node };
    });
  }

  join(operator: "or" | "and", formulas: Formula[]): Formula {
    const [neutral, decisive] = operator === "or" ? [FALSE, TRUE] : [TRUE, FALSE];
    if (formulas.length < 2) return formulas[0] ?? neutral;
    if (formulas.includes(decisive)) return decisive;
    const flat = new Set<Formula>();
    for (const formula of formulas) {
      const parts = formula.operator === operator ? formula.parts : [formula];
      spend(2 + parts.length);
      for (const part of parts) flat.add(part);
    }
    const parts = [...flat].sort((a, b) => a.id - b.id);
    if (parts.length < 2) return parts[0] ?? neutral;
    return this.#make(operator + parts.map((part) => part.id), operator, parts);
  }

  not(formula: Formula): Formula {
    if (formula === TRUE || formula === FALSE) return formula === TRUE ? FALSE : TRUE;
    return this.#make(`not${formula.id}`, "not", [formula]);
  }

  /** Follows all that reads no character. `open` holds the lookaheads under way, lest an empty loop repeat one. */
  of(start: Node, before: Before, open: Node[] = []): Formula {
    if (open.length > MAX_NESTING) tooLarge(MAX_NESTING, "levels of lookahead");
    const options: Formula[] = [];
    const reached = new Set([start]);
    for (const node of reached) {
      spend(2);
      if (node.kind === "anything") return TRUE;
      if (node.kind === "either") for (const option of node.options) reached.add(option);
      else if (node.kind === "behind") reached.add(node.pick(before));
      else if (node.kind !== "ahead") options.push(this.#make(node, "node", [], node));
      else if (!open.includes(node)) {
        const [test, next] = [node.test, node.next].map((part) => this.of(part, before, [...open, node]));
        options.push(this.join("and", [node.negated ? this.not(test) : test, next]));
      }
    }
    return this.join("or", options);
  }
}

function matchesEmpty({ operator, parts, node }: Formula): boolean {
  if (node) return node.kind === "end";
  if (operator === "not") return !matchesEmpty(parts[0]);
  return operator === "or" ? parts.some(matchesEmpty) : parts.every(matchesEmpty);
}

/** Characters that the pattern cannot tell apart. */
interface Class {
  sets: Set<Ranges>;
  before: Before;
}

/** Cuts the alphabet into runs, each within one class. */
function classify({ sets, word, line }: Nfa, alphabet: Ranges): { low: number; high: number; of: Class }[] {
  const cuts = new Set([alphabet, ...sets].flat().flatMap(([low, high]) => [low, high + 1]));
  const starts = [...cuts].sort((a, b) => a - b);
  const indexOf = new Map(starts.map((start, index) => [start, index]));
  const members = starts.map((): number[] => []);
  sets.forEach((set, number) => {
    for (const [low, high] of set) {
      for (let index = indexOf.get(low) as number; starts[index] <= high; index++) {
        spend(1);
        members[index].push(number);
      }
    }
  });
  const classes = new Map<string, Class>();
  return starts.flatMap((low, index) => {
    if (!includes(alphabet, low)) return [];
    const of = memo(classes, members[index].join(), (): Class => {
      const within = new Set(members[index].map((number) => sets[number]));
      return { sets: within, before: within.has(word) ? "word" : within.has(line) ? "line" : "other" };
    });
    return { low, high: starts[index + 1] - 1, of };
  });
}

function determinize(nfa: Nfa, alphabet: Ranges): Dfa {
  const formulas = new Formulas();
  const runs = classify(nfa, alphabet);
  const expansions = new Map<Before, Map<Node, Formula>>();

  function after(formula: Formula, read: Class): Formula {
    const { operator, parts, node } = formula;
    if (operator === "node") {
      if (node?.kind !== "character" || !read.sets.has(node.set)) return FALSE;
      const known = memo(expansions, read.before, () => new Map());
      return memo(known, node.next, () => formulas.of(node.next, read.before));
    }
    if (operator === "not") return formulas.not(after(parts[0], read));
    spend(1 + (parts.length >> 2));
    const rests = parts.map((part) => after(part, read));
    return formulas.join(operator, operator === "or" ? rests.filter((rest) => rest !== FALSE) : rests);
  }

  return explore(
    formulas.of(nfa.start, "start"),
    (formula) => formula,
    (formula, move) => {
      spend(runs.length >> 1);
      const targets = new Map<Class, Formula>();
      for (const { low, high, of } of runs) {
        const target = memo(targets, of, () => after(formula, of));
        if (target !== FALSE) move(low, high, target);
      }
      return matchesEmpty(formula);
    },
  );
}

/** From an automaton over UTF-16 units to one over characters. */
function pairSurrogates(dfa: Dfa): Dfa {
  if (!dfa.some(({ moves }) => moves.some(({ high }) => high >= 0xd800))) return dfa;
  const astral = (lead: number, trail: number) => 0x10000 + ((lead - 0xd800) << 10) + (trail - 0xdc00);
  return explore<number>(0, Number, (number, move) => {
    const { moves, distance } = dfa[number];
    for (const { low, high, to } of moves)
      for (const range of clip(CHARACTERS, low, high)) move(...range, to);
    for (const leads of moves) {
      const first = Math.max(leads.low, 0xd800);
      const last = Math.min(leads.high, 0xdbff);
      if (!isSurrogate(first) || first > last) continue;
      for (let lead = first; lead <= last; ) {
        const trails = dfa[leads.to].moves.filter(({ low, high }) => low <= 0xdfff && high >= 0xdc00);
        const isWhole = trails.every(({ low, high }) => low <= 0xdc00 && high >= 0xdfff);
        const upTo = isWhole ? last : lead;
        for (const { low, high, to } of trails) {
          move(astral(lead, Math.max(low, 0xdc00)), astral(upTo, Math.min(high, 0xdfff)), to);
        }
        lead = upTo + 1;
      }
    }
    return distance === 0;
  });
}

/** The texts that `source` matches: as a whole if `whole` is set, or else anywhere. */
export function regexDfa(source: string, flags: string, whole: boolean): Dfa {
  if (source.length > MAX_PATTERN_LENGTH) tooLarge(MAX_PATTERN_LENGTH, "characters");
  const fault = syntaxError(source, flags);
  if (fault) throw invalid(fault);
  const nfa = parseRegex(source, flags, whole);
  return /[uv]/.test(flags) ? determinize(nfa, CHARACTERS) : pairSurrogates(determinize(nfa, [[0, 0xffff]]));
}

export function syntaxError(source: string, flags: string): string | undefined {
  try {
    new RegExp(source, flags);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
