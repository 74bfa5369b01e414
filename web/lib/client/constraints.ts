/** The caller's side of `constraint`: its shape, its plain form for the worker, and the `value` of a result. */

import { isRecord, parseJson } from "../../shared/json.ts";
import { MAX_PATTERN_LENGTH } from "../constraint/limits.ts";
import { invalid, NextwordError } from "../errors.ts";
import type {
  Constraining,
  Constraint,
  Generating,
  Result,
  SchemaConstraint,
  StandardJsonSchema,
} from "../types.ts";
import { type Check, fieldsOf, listOf, rule, type Schema, string } from "./checks.ts";
import { promptData } from "./prompt-data.ts";

interface Validating {
  validate?(value: unknown): Verdict | Promise<Verdict>;
}
type Verdict = { value?: unknown; issues?: readonly { message: string }[] };
type Standard = Partial<StandardJsonSchema["~standard"]> & Validating;

export const schemaObject: Check = rule(
  "a schema: an object or a boolean",
  (v) => isRecord(v) || typeof v === "boolean" || !!standardOf(v),
);

const fields = fieldsOf<Record<string, unknown>>({
  choices: listOf(string),
  regex: rule("a string or a RegExp", (v) => typeof v === "string" || v instanceof RegExp),
  jsonSchema: schemaObject,
  quoteFrom: string,
});

const constraint: Check = (value, name) => {
  fields(value, name);
  const given = Object.entries(value as object).flatMap(([key, field]) => (field === undefined ? [] : [key]));
  if (!["choices", "regex", "jsonSchema", "jsonSchema,quoteFrom"].includes(given.sort().join()))
    throw invalid(`${name} must have one of choices, regex and jsonSchema. quoteFrom goes with jsonSchema.`);
};

export const constraining: Schema<Constraining> = { constraint };

/** Either would end a text that is not yet a match, or run on after one. */
export function refuseEndings({ stop, ignoreEos }: Generating): void {
  const option = stop?.length ? "stop" : ignoreEos && "ignoreEos";
  if (option)
    throw invalid(`${option} cannot be used with a constraint, which decides where the text may end.`);
}

/** Zod hides the mark on the JSON Schemas that it writes, too. People edit those, so they count as plain. */
function standardOf(schema: unknown): Standard | undefined {
  const standard = (schema as { "~standard"?: Standard } | undefined)?.["~standard"];
  const hidden =
    standard &&
    Object.getPrototypeOf(schema) === Object.prototype &&
    !Object.keys(schema as object).includes("~standard");
  return hidden ? undefined : standard;
}

function holds(value: unknown, isSought: (part: unknown) => unknown): boolean {
  const parts = typeof value === "object" ? Object.values(value ?? {}) : [];
  return !!isSought(value) || parts.some((part) => holds(part, isSought));
}

/** JSON Schema ignores keywords that it does not know, so these slips would allow any text. */
function refuseLookAlikes(schema: Record<string, unknown>): void {
  if (holds(schema, standardOf))
    throw invalid("A plain schema cannot hold Zod's. Make all of it Zod, as with z.object().");
  const wrapped = ["json_schema", ...("name" in schema ? ["schema", "parameters"] : [])].find((key) =>
    isRecord(schema[key]),
  );
  if (wrapped && !("properties" in schema))
    throw invalid(`This only wraps a schema. Pass what is in its "${wrapped}".`);
}

/** A schema as plain JSON Schema. What the model writes is the input of a Standard one. */
export function plainSchema(schema: object | boolean): object | boolean {
  const standard = standardOf(schema);
  if (!standard) {
    const plain = promptData(schema, "The schema");
    if (isRecord(schema)) refuseLookAlikes(schema);
    return plain;
  }
  if (!standard.jsonSchema)
    throw new NextwordError(
      "unsupported",
      "This schema cannot describe itself in JSON Schema. Zod's can from 4.2 on.",
    );
  try {
    return withoutExtras(standard.jsonSchema.input({ target: "draft-2020-12" }));
  } catch (cause) {
    throw new NextwordError("unsupported", `This schema has no JSON Schema: ${(cause as Error).message}`, {
      cause,
    });
  }
}

/** A validator drops the properties that its schema does not name, so the model should not write them. */
function withoutExtras(schema: object): object {
  const json = JSON.stringify(schema);
  let intersects = false;
  const closed = JSON.parse(json, (_, part) => {
    // Each part of an intersection has to let in the others' properties.
    intersects ||= Array.isArray(part?.allOf) && part.type !== "string";
    return part?.type === "object" && part.properties ? { additionalProperties: false, ...part } : part;
  });
  return intersects ? JSON.parse(json) : closed;
}

/** A pattern that is given as text means characters, not halves of them, unless only the older syntax takes it. */
function flagsFor(source: string): string {
  // The worker refuses it, and parsing it here could take minutes.
  if (source.length > MAX_PATTERN_LENGTH) return "";
  try {
    return new RegExp(source, "u").flags;
  } catch {
    return "";
  }
}

export function plainConstraint(given: Constraint): Partial<SchemaConstraint> & Record<string, unknown> {
  const { choices, regex, jsonSchema, quoteFrom } = given as Partial<
    { choices: string[]; regex: string | RegExp } & SchemaConstraint
  >;
  if (typeof regex === "string") return { regex: { source: regex, flags: flagsFor(regex) } };
  if (regex) return { regex: { source: regex.source, flags: regex.flags } };
  return promptData({ choices, jsonSchema: jsonSchema && plainSchema(jsonSchema), quoteFrom }, "constraint");
}

/** A Standard schema has the last word, since it may have defaults, transforms and checks that JSON Schema lacks. */
export async function withValue<Finished extends Result>(
  result: Finished,
  given: Constraint | undefined,
): Promise<Finished> {
  const { jsonSchema } = (given ?? {}) as Partial<SchemaConstraint>;
  // A reply that calls tools has no text, and JSON always has some.
  if (jsonSchema === undefined || result.text === "") return result;
  const parsed = parseJson(result.text);
  const { value, issues } = (await standardOf(jsonSchema)?.validate?.(parsed)) ?? { value: parsed };
  if (!issues) return { ...result, value };
  const problem = holds(parsed, (part) => typeof part === "bigint")
    ? "The schema should ask for a string where a JavaScript number cannot hold all the digits, since"
    : "The schema has a check that JSON Schema cannot express, and";
  const message = `${problem} ${result.text} fails it: ${issues[0]?.message}`;
  throw new NextwordError("unsupported", message, { cause: result });
}
