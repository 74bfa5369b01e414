/** JSON whose whole numbers keep every digit: one that a JavaScript number would round is a bigint. */

/** A string that never closes matches too, or it would be read again from each quote in it. */
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/g;
const UNSAFE = 2 ** 53;

export function parseJson(text: string): unknown {
  // Each large number is swapped for another that gives its place in this list, as no smaller one can.
  const large: (number | bigint)[] = [];
  const swapped = text.replace(STRING_OR_NUMBER, (token) => {
    if (!(Math.abs(Number(token)) >= UNSAFE)) return token;
    const [, whole] = /^(-?\d+)(\.0+)?$/.exec(token) ?? [];
    return String(UNSAFE * large.push(whole ? BigInt(whole) : Number(token)));
  });
  return JSON.parse(swapped, (_, value) =>
    typeof value === "number" && value >= UNSAFE ? large[value / UNSAFE - 1] : value,
  );
}

/** JSON.stringify refuses a bigint. */
export function stringifyJson(value: unknown): string {
  // Each number is swapped for its place in this list.
  const numbers: string[] = [];
  const swapped = JSON.stringify(value, (_, item) =>
    typeof item === "bigint" || Number.isFinite(item) ? numbers.push(String(item)) - 1 : item,
  );
  return (swapped ?? "null").replace(STRING_OR_NUMBER, (token) => numbers[Number(token)] ?? token);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
