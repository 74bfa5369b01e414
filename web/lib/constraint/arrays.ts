// An array shape as an automaton whose symbols are the schemas of items.
import { casesOf, isEmpty } from "./cases.ts";
import { type Dfa, explore } from "./dfa.ts";
import { about, refuse, spend } from "./limits.ts";
import { memo } from "./memo.ts";
import { both, itemAt, not, type Scalar, Schema, type Shape, shapesOfValues } from "./shapes.ts";

interface Progress {
  /** The number of items, while it matters. */
  index: number;
  /** For each tally. */
  counts: number[];
  /** For `uniqueItems`: a bit for each value that has been used. */
  used: bigint;
}

/** The values of an item that must differ from the others. */
function listedValues(schema: Schema): Scalar[] {
  return casesOf(schema).flatMap(({ values, integer, min, max }) => {
    if (values) return values;
    if (!integer || max - min > 1000) refuse("its items must come from an enum or a short range of integers");
    return Array.from({ length: Math.floor(max) - Math.ceil(min) + 1 }, (_, i) => Math.ceil(min) + i);
  });
}

/** Symbol n stands for `items[n]`. The shape's `max` is left to the caller. */
export function arrayAutomaton(shape: Shape): { dfa: Dfa; items: Schema[] } {
  const { prefix, min, max, tallies } = shape;
  const isUnique = shape.unique !== "" && max > 1;
  const lastIndex = Math.max(
    1,
    prefix.length,
    min,
    isUnique && max < Infinity ? max : 0,
    ...tallies.map(({ from }) => from),
  );
  const items: Schema[] = [];
  const symbols = new Map<Schema, number>();
  const singles = new Map<Scalar, { schema: Schema; bit: bigint }>();

  function* choices(item: Schema, used: bigint): Iterable<[Schema, bigint]> {
    if (!isUnique) return yield [item, used];
    for (const value of new Set(listedValues(item))) {
      const { schema, bit } = memo(singles, value, () => ({
        schema: new Schema(item.path, () => shapesOfValues([value], item.path)),
        bit: 1n << BigInt(singles.size),
      }));
      spend(10);
      if (!(used & bit)) yield [both(schema, item), used | bit];
    }
  }

  function visit(
    { index, counts, used }: Progress,
    move: (low: number, high: number, to: Progress) => void,
  ): boolean {
    let options = index < max ? [{ item: itemAt(shape, index), counts }] : [];
    tallies.forEach((tally, i) => {
      const isBounded = tally.max < Infinity;
      if (index < tally.from || (!isBounded && counts[i] >= tally.min)) return;
      options = options.flatMap(({ item, counts }) => {
        spend(10);
        const counted = {
          item: both(item, tally.schema),
          counts: counts.map((count, j) => count + Number(j === i)),
        };
        const passed = { item: isBounded ? both(item, not(tally.schema)) : item, counts };
        return counts[i] < tally.max ? [counted, passed] : [passed];
      });
    });
    for (const option of options) {
      for (const [item, nowUsed] of choices(option.item, used)) {
        if (isEmpty(item)) continue;
        const symbol = memo(symbols, item, () => items.push(item) - 1);
        move(symbol, symbol, { index: Math.min(index + 1, lastIndex), counts: option.counts, used: nowUsed });
      }
    }
    return index >= min && tallies.every((tally, i) => counts[i] >= tally.min);
  }

  const start = { index: 0, counts: tallies.map(() => 0), used: 0n };
  const build = () => explore(start, ({ index, counts, used }) => `${index} ${counts} ${used}`, visit);
  return { dfa: isUnique ? about(`"uniqueItems" at ${shape.unique}`, build) : build(), items };
}
