// JSON numbers within bounds. A text is accepted only if its exact value and the nearest double both fit.
import { type Dfa, explore } from "./dfa.ts";
import { type Graph, RETURN, type Spell } from "./graph.ts";
import { tooLarge } from "./limits.ts";
import { memo } from "./memo.ts";

export interface NumberRules {
  /** Inclusive. */
  min: number;
  max: number;
  /** Spelled with no point or exponent. */
  integer: boolean;
  multipleOf: readonly number[];
  notMultipleOf: readonly number[];
}

/** Models can repeat a digit for ever, and a long enough number parses as Infinity or 0. */
const MAX_LENGTH = 32;
/** A double keeps this many digits, so a remainder survives parsing. */
const MAX_EXACT_LENGTH = 15;
const MAX_EXPONENT = 307;
const MAX_MODULUS = 10_000;

const bits = new BigInt64Array(1);
const double = new Float64Array(bits.buffer);

/** The nearest double above `value` or, if `direction` is -1, below it. */
export function nextDouble(value: number, direction: 1 | -1): number {
  if (value === 0) return direction * Number.MIN_VALUE;
  if (value === direction * Infinity) return value;
  double[0] = value;
  bits[0] += BigInt(Math.sign(value) * direction);
  return double[0];
}

/** The shortest decimal that parses as `value`, as digits × 10^exponent. */
function decimal(value: number): { digits: bigint; exponent: number } {
  const [mantissa, exponent] = value.toExponential().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

/** `value` × 10^places, rounded down or up. It must not be negative. */
function scaled(value: number, places: number, roundUp = false): bigint {
  const { digits, exponent } = decimal(value);
  const scale = 10n ** BigInt(Math.abs(exponent + places));
  return exponent + places >= 0 ? digits * scale : (digits + (roundUp ? scale - 1n : 0n)) / scale;
}

const placesOf = (values: readonly number[]) =>
  Math.max(0, ...values.map((value) => -decimal(value).exponent));

export function isMultiple(value: number, divisor: number): boolean {
  const places = placesOf([value, divisor]);
  return scaled(Math.abs(value), places) % scaled(divisor, places) === 0n;
}

interface Bound {
  whole: string;
  fraction: string;
}

function boundOf(value: number, roundUp: boolean): Bound {
  const digits = String(scaled(value, MAX_LENGTH, roundUp)).padStart(MAX_LENGTH + 1, "0");
  return { whole: digits.slice(0, -MAX_LENGTH), fraction: digits.slice(-MAX_LENGTH).replace(/0+$/, "") };
}

interface Reading {
  part: "nothing" | "zero" | "whole" | "point" | "fraction";
  /** The digits of this part, while their number matters. */
  count: number;
  /** The sign of the comparison of the digits so far with each bound's. */
  orders: number[];
  /** By each divisor, or -1 once the digits run past the divisors' last place. */
  remainders: number[];
}

/** Numbers with no sign or exponent. */
function plainDigits({ min, max, integer, multipleOf, notMultipleOf }: NumberRules): Dfa {
  const bounds = [min > 0 && boundOf(min, true), max < 10 ** MAX_LENGTH && boundOf(max, false)];
  const divisors = [...multipleOf, ...notMultipleOf];
  const places = placesOf(divisors);
  const moduli = divisors.map((divisor) => Number(scaled(divisor, places)));
  if (moduli.some((modulus) => modulus > MAX_MODULUS)) tooLarge(MAX_MODULUS, "remainders for multipleOf");
  const wholeLength = Math.max(...bounds.map((bound) => (bound ? bound.whole.length + 1 : 0)));

  const afterWhole = ({ count, orders }: Reading) =>
    bounds.map((bound, i) => (bound && Math.sign(count - bound.whole.length)) || orders[i]);

  function afterDigit({ part, count, orders, remainders }: Reading, digit: number): Reading {
    const inFraction = part === "point" || part === "fraction";
    const compared = bounds.map((bound, i) => {
      if (!bound) return orders[i];
      if (!inFraction && count >= bound.whole.length) return 1;
      return orders[i] || Math.sign(digit - Number((inFraction ? bound.fraction : bound.whole)[count] ?? 0));
    });
    const undecided = bounds.map((bound, i) => (bound && compared[i] === 0 ? bound.fraction.length : 0));
    return {
      part: inFraction ? "fraction" : part === "nothing" && digit === 0 ? "zero" : "whole",
      count: Math.min(count + 1, inFraction ? Math.max(places, ...undecided) : wholeLength),
      orders: compared,
      remainders: remainders.map((remainder, i) => {
        if (inFraction && count >= places) return digit === 0 ? remainder : -1;
        return (remainder * 10 + digit) % moduli[i];
      }),
    };
  }

  function fits(reading: Reading): boolean {
    if (reading.part === "nothing" || reading.part === "point") return false;
    const inFraction = reading.part === "fraction";
    const count = inFraction ? reading.count : 0;
    const [low, high] = inFraction ? reading.orders : afterWhole(reading);
    if (high > 0 || low < 0 || (low === 0 && bounds[0] && count < bounds[0].fraction.length)) return false;
    return reading.remainders.every((remainder, i) => {
      let rest = remainder;
      for (let place = count; place < places; place++) rest = (rest * 10) % moduli[i];
      return (rest === 0) === i < multipleOf.length;
    });
  }

  const orders = [bounds[0] ? 0 : 1, bounds[1] ? 0 : -1];
  return explore<Reading>(
    { part: "nothing", count: 0, orders, remainders: moduli.map(() => 0) },
    ({ part, count, orders, remainders }) => `${part} ${count} ${orders} ${remainders}`,
    (reading, move) => {
      if (!integer && (reading.part === "zero" || reading.part === "whole")) {
        move(0x2e, 0x2e, { ...reading, part: "point", count: 0, orders: afterWhole(reading) });
      }
      if (reading.part !== "zero") {
        for (let digit = 0; digit < 10; digit++) move(0x30 + digit, 0x30 + digit, afterDigit(reading, digit));
      }
      return fits(reading);
    },
  );
}

const UNDIVIDED = { multipleOf: [], notMultipleOf: [] };
const exponentOf = (value: number) => Number(value.toExponential().split("e")[1]);

export class NumberWriter {
  readonly #graph: Graph;
  readonly #spell: Spell;
  readonly #parts = new Map<string, number>();

  constructor(graph: Graph, spell: Spell) {
    this.#graph = graph;
    this.#spell = spell;
  }

  /** Writes the numbers that fit, from `from` to RETURN. */
  write({ min, max, integer, multipleOf, notMultipleOf }: NumberRules, from: number): void {
    // A bound such as 2^63 - 1 was rounded when the schema was parsed, perhaps outwards.
    const inward = (bound: number, direction: 1 | -1) =>
      Math.abs(bound) > 2 ** 53 && min < max ? nextDouble(bound, direction) : bound;
    const [low, high] = [inward(min, 1), inward(max, -1)];
    const rules = { integer, multipleOf, notMultipleOf };
    if (high >= 0) this.#unsigned({ ...rules, min: Math.max(low, 0), max: high }, from);
    if (low < 0) {
      // An integer is never "-0", which JSON.parse would keep apart from 0.
      const magnitude = this.#graph.node();
      this.#unsigned({ ...rules, min: Math.max(-high, integer ? 1 : 0), max: -low }, magnitude);
      this.#graph.text("-", magnitude, from);
    }
  }

  #unsigned(rules: NumberRules, from: number): void {
    const { min, max, integer, multipleOf, notMultipleOf } = rules;
    if (min === Infinity) return;
    this.#plain(rules, RETURN, from);
    if (integer || multipleOf.length + notMultipleOf.length > 0 || max === 0) return;

    // An exponent is allowed if it fits with every mantissa.
    const lowest = min > 10 ** -MAX_EXPONENT ? exponentOf(nextDouble(min, -1)) + 1 : -MAX_EXPONENT;
    const highest = Math.min(MAX_EXPONENT, exponentOf(Math.min(max, Number.MAX_VALUE)) - 1);
    const graph = this.#graph;
    const exponent = graph.node();
    const digits = (min: number, max: number) =>
      graph.optional("0", this.#plain({ ...UNDIVIDED, min: Math.max(min, 0), max, integer: true }, RETURN));
    graph.skip(graph.optional("+", digits(lowest, highest)), exponent);
    graph.text("-", digits(-highest, -lowest), exponent);
    const mark = graph.text("e", exponent, graph.text("E", exponent));
    this.#plain({ ...UNDIVIDED, min: 1, max: 10, integer: false }, mark, from);
  }

  #plain(rules: NumberRules, to: number, from = this.#graph.node()): number {
    const { min, max, integer, multipleOf, notMultipleOf } = rules;
    if (min > max) return from;
    const graph = this.#graph;
    const part = memo(this.#parts, [min, max, integer, multipleOf, notMultipleOf].join(" "), () => {
      const dfa = plainDigits(rules);
      const length = multipleOf.length + notMultipleOf.length > 0 ? MAX_EXACT_LENGTH : MAX_LENGTH;
      return graph.atMost(length, dfa, () => graph.automaton(dfa, this.#spell, true), RETURN);
    });
    return graph.call(part, to, from);
  }
}
