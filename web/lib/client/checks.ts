/** Checks the shape of what callers pass. Ranges that depend on the model are checked by the core. */

import { isRecord } from "../../shared/json.ts";
import { invalid } from "../errors.ts";
import { checkSize, MAX_ENTRIES } from "./limits.ts";

/** Throws unless `value` is right for the argument or option called `name`. */
export type Check = (value: unknown, name: string) => void;

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (typeof value === "function") return "a function";
  if (typeof value === "bigint") return `${value}n`;
  if (Array.isArray(value)) return "an array";
  if (!isRecord(value)) return String(value);
  const kind = value[Symbol.toStringTag as never];
  return kind ? `an instance of ${String(kind)}` : "an object";
}

export function rule(expected: string, holds: (value: unknown) => boolean): Check {
  return (value, name) => {
    if (!holds(value)) throw invalid(`${name} must be ${expected}, not ${show(value)}.`);
  };
}

export const MAX_INT32 = 2 ** 31 - 1;

export function integer(min: number, max: number = MAX_INT32): Check {
  const range = max === MAX_INT32 ? `of ${min} or more` : `from ${min} to ${max}`;
  const inRange = rule(`a whole number ${range}`, (v) => Number.isInteger(v) && Number(v) >= min);
  const notTooLarge = rule(`at most ${max}`, (v) => Number(v) <= max);
  return (value, name) => {
    inRange(value, name);
    notTooLarge(value, name);
  };
}

export function oneOf(...choices: readonly (string | boolean)[]): Check {
  return rule(`one of ${choices.map(show).join(", ")}`, (v) => choices.some((choice) => choice === v));
}

export const number: Check = rule("a number", (v) => typeof v === "number" && !Number.isNaN(v));
export const boolean: Check = rule("true or false", (v) => typeof v === "boolean");
export const string: Check = rule("a string", (v) => typeof v === "string");
export const callback: Check = rule("a function", (v) => typeof v === "function");
export const record: Check = rule("a plain object", (v) => isRecord(v) && !(Symbol.iterator in v));
const array: Check = rule("an array", Array.isArray);

export function listOf(item: Check, limit: number = MAX_ENTRIES): Check {
  return (value, name) => {
    array(value, name);
    checkSize(name, (value as unknown[]).length, "entries", limit);
    for (const [index, element] of (value as unknown[]).entries()) item(element, `${name}[${index}]`);
  };
}

export function recordOf(item: Check): Check {
  return (value, name) => {
    record(value, name);
    const keys = Object.keys(value as object);
    checkSize(name, keys.length, "entries", MAX_ENTRIES);
    for (const key of keys) item((value as Record<string, unknown>)[key], `${name}[${show(key)}]`);
  };
}

/** Later changes by the caller do not reach the copy, and a framework's proxies become data that a worker can take. */
export function plainCopy<T>(value: T, depth = 2): T {
  if (depth === 0) return value;
  if (Array.isArray(value)) return value.map((item) => plainCopy(item, depth - 1)) as T;
  if (!isRecord(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value;
  if ("~standard" in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, plainCopy(item, depth - 1)]),
  ) as T;
}

/** A check for every option of `Options`, so that a new option cannot go unchecked. */
export type Schema<Options> = Record<keyof Options, Check>;

/** Returns a copy without the options that are undefined. */
export function checkOptions<Options extends object>(
  options: Options | undefined,
  schema: Schema<Options>,
  owner?: string,
): Options {
  if (options !== undefined) record(options, owner ?? "options");
  const path = (name: string): string => (owner ? `${owner}.${name}` : name);
  const checks = new Map<string, Check>(Object.entries(schema));
  const given = Object.entries(options ?? {}).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    const check = checks.get(name);
    if (!check)
      throw invalid(`Unknown option ${show(path(name))}. ${suggest(name, [...checks.keys()], owner)}`);
    check(value, path(name));
  }
  return Object.fromEntries(given.map(([name, value]) => [name, plainCopy(value)])) as Options;
}

/** For an option that has options of its own. */
export function fieldsOf<Fields extends object>(
  schema: Schema<Fields>,
  required?: keyof Fields & string,
): Check {
  return (value, name) => {
    const fields = checkOptions(value as Fields, schema, name);
    if (required) schema[required](fields[required], `${name}.${required}`);
  };
}

/** What other libraries call our options, where the spelling gives no hint. */
const ALIASES = new Map([
  ["maxnewtokens", "maxTokens"],
  ["maxlength", "maxTokens"],
  ["npredict", "maxTokens"],
  ["temp", "temperature"],
  ["repeatpenalty", "repetitionPenalty"],
  ["stopstrings", "stop"],
  ["stopsequences", "stop"],
  ["abortsignal", "signal"],
  ["nctx", "contextLength"],
]);

function suggest(name: string, known: readonly string[], owner = "This call"): string {
  const folded = name.toLowerCase().replace(/[-_]/g, "").slice(0, 40);
  const distance = (option: string): number =>
    option === ALIASES.get(folded) ? 0 : editDistance(folded, option.toLowerCase());
  const [nearest] = [...known].sort((a, b) => distance(a) - distance(b));
  if (nearest && distance(nearest) <= 2) return `Did you mean "${nearest}"?`;
  return `${owner} takes: ${known.join(", ")}.`;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length }, (_, j) => j + 1);
  for (let i = 0; i < a.length; i++) {
    let diagonal = i;
    let left = i + 1;
    row = row.map((above, j) => {
      left = Math.min(left + 1, above + 1, diagonal + (a[i] === b[j] ? 0 : 1));
      diagonal = above;
      return left;
    });
  }
  return row.at(-1) ?? a.length;
}
