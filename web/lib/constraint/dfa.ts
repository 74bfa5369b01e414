// Deterministic automata over characters: the one form of patterns, formats, numbers, keys and passages.
import { spend } from "./limits.ts";
import { memo } from "./memo.ts";
import { CHARACTERS, clip, codePoints, LAST_CHARACTER } from "./ranges.ts";

export interface Move {
  low: number;
  high: number;
  to: number;
}

export interface DfaState {
  /** The fewest moves to a match, so 0 at one. */
  distance: number;
  /** In rising order. */
  moves: Move[];
}

/** It starts at state 0, and a match can follow every state. With no states, it matches nothing. */
export type Dfa = readonly DfaState[];

export const ANY_TEXT: Dfa = [
  { distance: 0, moves: CHARACTERS.map(([low, high]) => ({ low, high, to: 0 })) },
];

/** Builds the automaton of all that `start` reaches. `visit` lists a state's moves and says if it matches. */
export function explore<State>(
  start: State,
  keyOf: (state: State) => unknown,
  visit: (state: State, move: (low: number, high: number, to: State) => void) => boolean,
): Dfa {
  const found = [start];
  const numbers = new Map([[keyOf(start), 0]]);
  const states: DfaState[] = [];
  for (const state of found) {
    spend(10);
    const moves: Move[] = [];
    const matches = visit(state, (low, high, target) => {
      spend(2);
      const to = memo(numbers, keyOf(target), () => found.push(target) - 1);
      const last = moves.at(-1);
      if (last?.to === to && last.high === low - 1) last.high = high;
      else moves.push({ low, high, to });
    });
    states.push({ distance: matches ? 0 : Infinity, moves });
  }
  return trim(states);
}

/** Fills in the distances, and drops the states that have none. */
function trim(states: DfaState[]): Dfa {
  const sources = states.map((): DfaState[] => []);
  for (const state of states) for (const { to } of state.moves) sources[to].push(state);
  const numbers = new Map(states.map((state, number) => [state, number]));
  const live = states.filter((state) => state.distance === 0);
  for (const state of live) {
    for (const source of sources[numbers.get(state) as number]) {
      if (source.distance < Infinity) continue;
      source.distance = state.distance + 1;
      live.push(source);
    }
  }
  if (live.length === states.length) return states;

  const kept: DfaState[] = [];
  const renumbered = states.map((state) => (state.distance < Infinity ? kept.push(state) - 1 : -1));
  for (const state of kept) {
    for (const move of state.moves) move.to = renumbered[move.to];
    state.moves = state.moves.filter((move) => move.to >= 0);
  }
  return kept;
}

export function intersect(a: Dfa, b: Dfa): Dfa {
  if (a === ANY_TEXT || a === b || b.length === 0) return b;
  if (b === ANY_TEXT || a.length === 0) return a;
  return explore<number>(0, Number, (pair, move) => {
    const left = a[Math.floor(pair / b.length)];
    const right = b[pair % b.length];
    spend((left.moves.length + right.moves.length) >> 2);
    for (let i = 0, j = 0; i < left.moves.length && j < right.moves.length; ) {
      const x = left.moves[i];
      const y = right.moves[j];
      const low = Math.max(x.low, y.low);
      const high = Math.min(x.high, y.high);
      if (low <= high) move(low, high, x.to * b.length + y.to);
      if (x.high < y.high) i++;
      else j++;
    }
    return left.distance + right.distance === 0;
  });
}

export function complement(dfa: Dfa): Dfa {
  const outside = dfa.length;
  return explore<number>(0, Number, (number, move) => {
    let next = 0;
    const leaveUpTo = (last: number) => {
      for (const [low, high] of clip(CHARACTERS, next, last)) move(low, high, outside);
    };
    for (const { low, high, to } of dfa[number]?.moves ?? []) {
      leaveUpTo(low - 1);
      move(low, high, to);
      next = high + 1;
    }
    leaveUpTo(LAST_CHARACTER);
    return dfa[number]?.distance !== 0;
  });
}

/** The texts that are in none of `dfas`. */
export function noneOf(dfas: readonly Dfa[]): Dfa {
  return dfas.map(complement).reduce(intersect, ANY_TEXT);
}

/** The texts of `dfa` with from `min` to `max` characters. Each count takes states of its own. */
export function withLength(dfa: Dfa, min: number, max = Infinity): Dfa {
  if (dfa.length === 0 || (dfa[0].distance >= min && max === Infinity)) return dfa;
  return explore<number>(0, Number, (pair, move) => {
    const state = dfa[pair % dfa.length];
    const length = Math.floor(pair / dfa.length);
    const next = max === Infinity ? Math.min(length + 1, min) : length + 1;
    if (next <= max) for (const { low, high, to } of state.moves) move(low, high, next * dfa.length + to);
    return state.distance === 0 && length >= min;
  });
}

export function oneOfTexts(texts: readonly string[]): Dfa {
  const spellings = texts.map(codePoints);
  return explore(
    { depth: 0, spellings },
    (branch) => branch,
    ({ depth, spellings }, move) => {
      spend(spellings.length);
      const branches = new Map<number, number[][]>();
      for (const spelling of spellings) {
        if (depth < spelling.length) memo(branches, spelling[depth], () => []).push(spelling);
      }
      for (const [character, spellings] of [...branches].sort((a, b) => a[0] - b[0])) {
        if (!isSurrogate(character)) move(character, character, { depth: depth + 1, spellings });
      }
      return spellings.some((spelling) => spelling.length === depth);
    },
  );
}

export function isSurrogate(character: number): boolean {
  return character >= 0xd800 && character <= 0xdfff;
}

export function matches(dfa: Dfa, text: string): boolean {
  spend(text.length);
  let state: DfaState | undefined = dfa[0];
  for (const character of codePoints(text)) {
    const move: Move | undefined = state?.moves.find(
      ({ low, high }) => low <= character && character <= high,
    );
    state = move && dfa[move.to];
  }
  return state?.distance === 0;
}

export function hasCycle(dfa: Dfa): boolean {
  const waysIn = dfa.map(() => 0);
  for (const state of dfa) for (const { to } of state.moves) waysIn[to]++;
  const ordered = waysIn[0] === 0 ? [0] : [];
  for (const number of ordered)
    for (const { to } of dfa[number].moves) if (--waysIn[to] === 0) ordered.push(to);
  return ordered.length < dfa.length;
}
