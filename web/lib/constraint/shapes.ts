// Sets of JSON values, closed under "and", "or" and "not". Nothing here looks inside an item or a property, so
// recursive schemas need no care.
import type { Dfa } from "./dfa.ts";
import type { Format } from "./formats.ts";
import { MAX_ALTERNATIVES, MAX_NESTING, refuse, spend, tooLarge } from "./limits.ts";
import { memo } from "./memo.ts";
import type { NumberRules } from "./numbers.ts";

export type Scalar = null | boolean | number | string;
export type Kind = "literal" | "number" | "string" | "array" | "object";

/** From `min` to `max` of the items from index `from` on must fit `schema`. */
export interface Tally {
  schema: Schema;
  from: number;
  min: number;
  max: number;
}

/** Every property whose key is in `keys`, if given, and not in `except` must fit `value`. */
export interface KeyRule {
  /** Where formats leave doubt, it errs towards too many keys or, for a shape that is `excluded`, too few. */
  keys?: (excluded: boolean) => Dfa;
  except?: ReadonlyMap<string, unknown>;
  value: Schema;
}

/** The values of one kind that meet all these rules. `min` and `max` bound a number, or else a length or count. */
export interface Shape extends NumberRules {
  kind: Kind;
  /** The values of these shapes are left out. */
  not: readonly Shape[];
  /** From `enum` or `const`. A literal, which is null or a Boolean, always has them. */
  values: readonly Scalar[] | undefined;
  patterns: readonly Dfa[];
  formats: readonly Format[];
  prefix: readonly Schema[];
  rest: Schema;
  tallies: readonly Tally[];
  /** The path of a `uniqueItems` that is set, or "". */
  unique: string;
  /** In the order in which they are written. */
  properties: ReadonlyMap<string, Schema>;
  required: readonly string[];
  keyRules: readonly KeyRule[];
  /** Descriptions, for a reader that keeps them. They restrict nothing. */
  notes: readonly string[];
}

let schemaCount = 0;
let nesting = 0;

/** A set of values: the union of its shapes, which are worked out when first needed. */
export class Schema {
  readonly id = schemaCount++;
  /** Where it stands in the document, or where its first part does. */
  readonly path: string;
  /** The schemas that this one is the intersection of. */
  parts: readonly Schema[] = [this];
  opposite?: Schema;
  readonly intersections = new Map<string, Schema>();
  #make: (() => readonly Shape[]) | undefined;
  #shapes: readonly Shape[] | undefined;

  constructor(path: string, make: () => readonly Shape[]) {
    this.path = path;
    this.#make = make;
  }

  get shapes(): readonly Shape[] {
    if (this.#shapes) return this.#shapes;
    const make = this.#make ?? refuse(`${this.path} refers to itself outside any item or property`);
    this.#make = undefined;
    try {
      if (++nesting > MAX_NESTING) tooLarge(MAX_NESTING, "levels of nesting");
      this.#shapes = make();
      return this.#shapes;
    } finally {
      nesting--;
    }
  }
}

export const ANY: Schema = new Schema("#", () => Object.values(WHOLE));
export const NONE: Schema = new Schema("#", () => []);
ANY.opposite = NONE;
NONE.opposite = ANY;

function whole(kind: Kind): Shape {
  return {
    kind,
    not: [],
    values: kind === "literal" ? [null, true, false] : undefined,
    min: kind === "number" ? -Infinity : 0,
    max: Infinity,
    integer: false,
    multipleOf: [],
    notMultipleOf: [],
    patterns: [],
    formats: [],
    prefix: [],
    rest: ANY,
    tallies: [],
    unique: "",
    properties: new Map(),
    required: [],
    keyRules: [],
    notes: [],
  };
}

/** All values of each kind. */
export const WHOLE: Record<Kind, Shape> = {
  literal: whole("literal"),
  number: whole("number"),
  string: whole("string"),
  array: whole("array"),
  object: whole("object"),
};

export function shapeOf(kind: Kind, rules: Partial<Shape>): Shape {
  return { ...WHOLE[kind], ...rules };
}

export function itemAt(shape: Shape, index: number): Schema {
  return shape.prefix[index] ?? shape.rest;
}

function merged<T>(a: readonly T[], b: readonly T[]): readonly T[] {
  if (a.length === 0 || b.length === 0) return a.length === 0 ? b : a;
  spend(a.length + b.length);
  return [...new Set([...a, ...b])];
}

/** The values in both shapes, or undefined if there are plainly none. */
export function meet(a: Shape, b: Shape): Shape | undefined {
  if (a.kind !== b.kind) return undefined;
  if (a === WHOLE[a.kind] || a === b) return b;
  if (b === WHOLE[b.kind]) return a;
  const min = Math.max(a.min, b.min);
  const max = Math.min(a.max, b.max);
  let values = a.values ?? b.values;
  if (a.values && b.values) {
    spend(a.values.length + b.values.length);
    const shared = new Set(b.values);
    values = a.values.filter((value) => shared.has(value));
  }
  if (min > max || values?.length === 0) return undefined;

  spend(20 + a.properties.size + b.properties.size + a.prefix.length + b.prefix.length);
  // The first list of properties sets their order, unless the second has them all and more.
  const isFuller =
    b.properties.size > a.properties.size && [...a.properties.keys()].every((key) => b.properties.has(key));
  const properties = new Map(isFuller ? b.properties : a.properties);
  for (const [key, schema] of b.properties) properties.set(key, both(a.properties.get(key) ?? ANY, schema));
  const longer = a.prefix.length > b.prefix.length ? a : b;
  return {
    kind: a.kind,
    not: merged(a.not, b.not),
    values,
    min,
    max,
    integer: a.integer || b.integer,
    multipleOf: merged(a.multipleOf, b.multipleOf),
    notMultipleOf: merged(a.notMultipleOf, b.notMultipleOf),
    patterns: merged(a.patterns, b.patterns),
    formats: merged(a.formats, b.formats),
    prefix: longer.prefix.map((_, index) => both(itemAt(a, index), itemAt(b, index))),
    rest: both(a.rest, b.rest),
    tallies: merged(a.tallies, b.tallies),
    unique: a.unique || b.unique,
    properties,
    required: merged(a.required, b.required),
    keyRules: merged(a.keyRules, b.keyRules),
    notes: merged(a.notes, b.notes),
  };
}

export function limited(shapes: readonly Shape[]): Shape[] {
  const distinct = [...new Set(shapes)];
  return distinct.length > MAX_ALTERNATIVES ? tooLarge(MAX_ALTERNATIVES, "alternatives") : distinct;
}

export function meetAll(a: readonly Shape[], b: readonly Shape[]): Shape[] {
  spend(a.length * b.length);
  return limited(a.flatMap((x) => b.flatMap((y) => meet(x, y) ?? [])));
}

/** The values of `shapes` that are in none of `excluded`. */
export function without(shapes: readonly Shape[], excluded: readonly Shape[]): Shape[] {
  spend(shapes.length * excluded.length);
  return shapes.flatMap((shape) => {
    const not = excluded.filter(({ kind }) => kind === shape.kind);
    if (not.includes(WHOLE[shape.kind])) return [];
    return not.length > 0 ? { ...shape, not: merged(shape.not, not) } : shape;
  });
}

/** The same parts give the same schema, which is what lets a recursive one come round to itself. */
export function both(a: Schema, b: Schema): Schema {
  if (a === ANY || b === NONE || a === b) return b;
  if (b === ANY || a === NONE) return a;
  const parts = merged(a.parts, b.parts);
  if (parts.length === a.parts.length) return a;
  if (parts.some(({ opposite }) => opposite && parts.includes(opposite))) return NONE;
  return memo(parts[0].intersections, parts.map(({ id }) => id).join(), () => {
    spend(20);
    const schema = new Schema(a.path, () => parts.map(({ shapes }) => shapes).reduce(meetAll));
    schema.parts = parts;
    return schema;
  });
}

export function not(schema: Schema): Schema {
  if (!schema.opposite) {
    schema.opposite = new Schema(schema.path, () => without(ANY.shapes, schema.shapes));
    schema.opposite.opposite = schema;
  }
  return schema.opposite;
}

/** The shapes of just these JSON values. */
export function shapesOfValues(values: readonly unknown[], path: string): Shape[] {
  const only = (value: unknown) => new Schema(path, () => shapesOfValues([value], path));
  const scalars = new Map<Kind, Set<Scalar>>();
  const shapes: Shape[] = [];
  for (const value of values) {
    if (Array.isArray(value)) {
      shapes.push(shapeOf("array", { prefix: value.map(only), min: value.length, max: value.length }));
    } else if (typeof value === "object" && value !== null) {
      const properties = new Map(Object.entries(value).map(([key, member]) => [key, only(member)]));
      const keyRules = [{ except: properties, value: NONE }];
      shapes.push(shapeOf("object", { properties, required: [...properties.keys()], keyRules }));
    } else {
      const kind = typeof value === "string" ? "string" : typeof value === "number" ? "number" : "literal";
      memo(scalars, kind, () => new Set()).add(value as Scalar);
    }
  }
  for (const [kind, set] of scalars) shapes.push(shapeOf(kind, { values: [...set] }));
  return shapes;
}
