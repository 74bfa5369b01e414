// What each keyword of JSON Schema means, in every draft's spelling.

import { isRecord } from "../../shared/json.ts";
import { stringsOutside } from "./cases.ts";
import { complement, noneOf } from "./dfa.ts";
import { FORMATS } from "./formats.ts";
import { about, refuse, spend } from "./limits.ts";
import { lazy } from "./memo.ts";
import { nextDouble } from "./numbers.ts";
import type { Keyword, Meaning } from "./reader.ts";
import { syntaxError } from "./regex.ts";
import {
  ANY,
  both,
  type Kind,
  limited,
  meetAll,
  NONE,
  not,
  type Schema,
  type Shape,
  shapeOf,
  shapesOfValues,
  WHOLE,
  without,
} from "./shapes.ts";

/** Restricts values of one kind, and lets the others be. */
function onlyFor(kind: Kind, rules: Partial<Shape>): Shape[] {
  return ANY.shapes.map((shape) => (shape.kind === kind ? shapeOf(kind, rules) : shape));
}

const TYPES = new Map<string, readonly Shape[]>([
  ["null", [shapeOf("literal", { values: [null] })]],
  ["boolean", [shapeOf("literal", { values: [true, false] })]],
  ["integer", [shapeOf("number", { integer: true })]],
  ["number", [WHOLE.number]],
  ["string", [WHOLE.string]],
  ["array", [WHOLE.array]],
  ["object", [WHOLE.object]],
  ["any", ANY.shapes],
]);

const type: Meaning = (keyword) =>
  (Array.isArray(keyword.value) ? keyword.list() : [keyword]).flatMap(
    (name) => TYPES.get(name.string()) ?? keyword.expected(`a type of JSON, not "${name.value}"`),
  );

/** Draft 4 makes a bound exclusive with a Boolean beside it. */
function bound(side: "min" | "max", exclusiveName: string): Meaning {
  return (keyword) => {
    if (keyword.name === exclusiveName && typeof keyword.value === "boolean") return ANY.shapes;
    const isExclusive = keyword.name === exclusiveName || keyword.owner[exclusiveName] === true;
    const value = keyword.number();
    return onlyFor("number", { [side]: isExclusive ? nextDouble(value, side === "min" ? 1 : -1) : value });
  };
}

function size(kind: Kind, side: "min" | "max"): Meaning {
  return (keyword) => onlyFor(kind, { [side]: keyword.count() });
}

const multipleOf: Meaning = (keyword) => {
  const divisor = keyword.number();
  return divisor > 0 && divisor < Infinity
    ? onlyFor("number", { multipleOf: [divisor] })
    : keyword.expected("above 0");
};

/** `^(?=.{1,253}$)`, perhaps with a dot allowed after that, as in host names. */
const LENGTH_LOOKAHEAD = /^\^\(\?=\.\{(\d+),(\d+)\}(\\\.\?)?\$\)/;

function hasOuterBar(source: string): boolean {
  let depth = 0;
  for (const sign of source.replace(/\\.|\[(\\.|[^\\\]])*\]/gs, "")) {
    if (sign === "|" && depth === 0) return true;
    depth += Number(sign === "(") - Number(sign === ")");
  }
  return false;
}

/** A lookahead that bounds the length is read as a length. As part of the automaton, it would multiply the states. */
const pattern: Meaning = (keyword) => {
  const source = keyword.string();
  const length = LENGTH_LOOKAHEAD.exec(source);
  if (!length || syntaxError(source, "u") || hasOuterBar(source)) {
    return onlyFor("string", { patterns: [keyword.pattern(source)] });
  }
  const within = (line: string, extra: number) =>
    onlyFor("string", {
      min: Number(length[1]) + extra,
      max: Number(length[2]) + extra,
      patterns: [keyword.pattern(`^(?=${line}$)${source.slice(length[0].length)}`)],
    });
  return [...within(".*", 0), ...(length[3] ? within(".*\\.", 1) : [])];
};

/** A name that no standard defines says nothing about the value. */
const format: Meaning = ({ value }) => {
  if (value === "regex") refuse('the format "regex" is not supported');
  if (value === "int32" || value === "int64") {
    const limit = value === "int32" ? 2 ** 31 : 2 ** 63;
    return onlyFor("number", { integer: true, min: -limit, max: limit - 1 });
  }
  const known = FORMATS.get(value);
  return known ? onlyFor("string", { formats: [known] }) : ANY.shapes;
};

const tuple: Meaning = (keyword) => onlyFor("array", { prefix: keyword.list().map((item) => item.schema()) });

function itemsFrom(index: number, rest: Schema): Shape[] {
  return onlyFor("array", { prefix: Array(index).fill(ANY), rest });
}

const items: Meaning = (keyword) => {
  if (Array.isArray(keyword.value)) return tuple(keyword);
  const prefix = keyword.reader.document.draft > 7 ? keyword.sibling("prefixItems") : undefined;
  return itemsFrom(prefix?.list().length ?? 0, keyword.schema());
};

const contains: Meaning = (keyword) => {
  const fewest = keyword.reader.document.draft > 7 ? 0 : 1;
  const min = Math.max(fewest, keyword.sibling("minContains")?.count() ?? 1);
  const max = keyword.sibling("maxContains")?.count() ?? Infinity;
  return onlyFor("array", { tallies: [{ schema: keyword.schema(), from: 0, min, max }] });
};

/** Draft 3 marks a property as required in its own schema. */
const properties: Meaning = (keyword) => {
  const entries = keyword.entries();
  return onlyFor("object", {
    properties: new Map(entries.map(([key, member]) => [key, member.schema()])),
    required: entries
      .filter(([, { value }]) => isRecord(value) && value.required === true)
      .map(([key]) => key),
  });
};

const required: Meaning = (keyword) =>
  typeof keyword.value === "boolean"
    ? ANY.shapes
    : onlyFor("object", { required: [...new Set(keyword.list().map((key) => key.string()))] });

const patternProperties: Meaning = (keyword) =>
  onlyFor("object", {
    keyRules: keyword.entries().map(([source, member]) => ({
      keys: () => keyword.pattern(source),
      value: member.schema(),
    })),
  });

/** Holds the properties that none of `owners` speaks of to the keyword's schema. */
function otherProperties(keyword: Keyword, owners: Keyword[]): readonly Shape[] {
  const entries = (name: string) => owners.flatMap((owner) => owner.sibling(name)?.entries() ?? []);
  const patterns = entries("patternProperties");
  const keys = lazy(() => noneOf(patterns.map(([source, member]) => member.pattern(source))));
  const except = new Map(entries("properties"));
  return onlyFor("object", {
    keyRules: [{ keys: patterns.length > 0 ? keys : undefined, except, value: keyword.schema() }],
  });
}

const propertyNames: Meaning = (keyword) => {
  const maybeWrong = lazy(() => stringsOutside(keyword.schema()));
  const surelyWrong = lazy(() => complement(stringsOutside(not(keyword.schema()))));
  const keys = (excluded: boolean) => about(keyword.label, excluded ? surelyWrong : maybeWrong);
  return onlyFor("object", { keyRules: [{ keys, value: NONE }] });
};

/**
 * The keyword, and one from each schema that always applies along with its own. What is "unevaluated" can be
 * known ahead only if no schema that may or may not apply has one of the keywords `evaluating`.
 */
function appliedWith(keyword: Keyword, evaluating: RegExp): Keyword[] {
  const applied = new Map([[keyword.owner, true]]);
  for (const [owner, always] of applied) {
    const at = keyword.in(owner);
    if (!always && Object.keys(owner).some((name) => evaluating.test(name))) {
      refuse("what is evaluated depends on the value");
    }
    const add = (schema: unknown, certain: boolean) => {
      spend(4);
      if (isRecord(schema) && !applied.has(schema)) applied.set(schema, certain);
    };
    if (owner.$ref !== undefined) add(keyword.reader.document.target(owner), always);
    for (const name of ["allOf", "anyOf", "oneOf"]) {
      for (const { value } of at.sibling(name)?.list() ?? []) add(value, always && name === "allOf");
    }
    for (const name of ["if", "then", "else"]) add(owner[name], false);
    for (const [, { value }] of at.sibling("dependentSchemas")?.entries() ?? []) add(value, false);
  }
  return [...applied.keys()].map((owner) => keyword.in(owner));
}

const unevaluatedProperties: Meaning = (keyword) => {
  if (keyword.value === true) return ANY.shapes;
  const owners = appliedWith(keyword, /^(properties|(pattern|additional|unevaluated)Properties)$/);
  const coversAll = owners.some(
    (at, i) => at.sibling("additionalProperties") || (i > 0 && at.value !== undefined),
  );
  return coversAll ? ANY.shapes : otherProperties(keyword, owners);
};

const unevaluatedItems: Meaning = (keyword) => {
  if (keyword.value === true) return ANY.shapes;
  let evaluated = 0;
  for (const [i, { owner, value }] of appliedWith(
    keyword,
    /^(items|contains|(prefix|unevaluated)Items)$/,
  ).entries()) {
    if (owner.contains !== undefined) refuse("what is evaluated depends on the value");
    const rest = Array.isArray(owner.items) ? owner.additionalItems : owner.items;
    if (rest !== undefined || (i > 0 && value !== undefined)) return ANY.shapes;
    for (const list of [owner.items, owner.prefixItems])
      if (Array.isArray(list)) evaluated = Math.max(evaluated, list.length);
  }
  return itemsFrom(evaluated, keyword.schema());
};

function implies(condition: readonly Shape[], consequence: readonly Shape[]): Shape[] {
  return without(ANY.shapes, without(condition, consequence));
}

const dependencies: Meaning = (keyword) =>
  keyword.entries().reduce((shapes, [key, member]) => {
    const present = shapeOf("object", { required: [key] });
    if (typeof member.value === "boolean" || isRecord(member.value)) {
      return meetAll(shapes, implies([present], member.schema().shapes));
    }
    const needed = (Array.isArray(member.value) ? member.list() : [member]).map((name) => name.string());
    const lacking = needed.map((name) => ({ ...present, properties: new Map([[name, NONE]]) }));
    return without(shapes, lacking);
  }, ANY.shapes);

const condition: Meaning = (keyword) => {
  const [then, otherwise] = ["then", "else"].map((name) => keyword.sibling(name)?.schema());
  if (!then && !otherwise) return ANY.shapes;
  const test = keyword.schema();
  if (then && !otherwise) return implies(test.shapes, then.shapes);
  return [...both(test, then ?? ANY).shapes, ...without(otherwise?.shapes ?? ANY.shapes, test.shapes)];
};

const oneOf: Meaning = (keyword) => {
  const branches = keyword.branches();
  limited(branches.flat());
  return branches.flatMap((shapes, i) => without(shapes, branches.filter((_, j) => j !== i).flat()));
};

const notSupported: Meaning = () => refuse("it is not supported");
const inDraft3: Meaning = (keyword) =>
  keyword.reader.document.draft === 3 ? notSupported(keyword) : ANY.shapes;

/** Any other keyword is an annotation, or is read along with one of these. */
export const MEANINGS = new Map<string, Meaning>(
  Object.entries<Meaning>({
    type,
    enum: (keyword) =>
      shapesOfValues(
        keyword.list().map(({ value }) => value),
        keyword.path,
      ),
    const: (keyword) => shapesOfValues([keyword.value], keyword.path),

    minimum: bound("min", "exclusiveMinimum"),
    exclusiveMinimum: bound("min", "exclusiveMinimum"),
    maximum: bound("max", "exclusiveMaximum"),
    exclusiveMaximum: bound("max", "exclusiveMaximum"),
    multipleOf,
    divisibleBy: multipleOf,

    minLength: size("string", "min"),
    maxLength: size("string", "max"),
    pattern,
    format,

    minItems: size("array", "min"),
    maxItems: size("array", "max"),
    prefixItems: tuple,
    items,
    additionalItems: (keyword) =>
      Array.isArray(keyword.owner.items)
        ? itemsFrom(keyword.owner.items.length, keyword.schema())
        : ANY.shapes,
    unevaluatedItems,
    contains,
    uniqueItems: (keyword) => (keyword.value ? onlyFor("array", { unique: keyword.path }) : ANY.shapes),

    minProperties: size("object", "min"),
    maxProperties: size("object", "max"),
    properties,
    required,
    patternProperties,
    additionalProperties: (keyword) => otherProperties(keyword, [keyword]),
    unevaluatedProperties,
    propertyNames,
    dependencies,
    dependentRequired: dependencies,
    dependentSchemas: dependencies,

    $ref: (keyword) => keyword.reader.target(keyword.owner).schema().shapes,
    allOf: (keyword) => keyword.branches().reduce(meetAll, ANY.shapes),
    anyOf: (keyword) => limited(keyword.branches().flat()),
    oneOf,
    not: (keyword) => not(keyword.schema()).shapes,
    if: condition,

    $dynamicRef: notSupported,
    $recursiveRef: notSupported,
    extends: inDraft3,
    disallow: inDraft3,
  }),
);
