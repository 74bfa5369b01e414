// What is malformed, cannot be enforced or is too large gets an error that says which, and where.
import { expect, test } from "vitest";
import { type CompilableConstraint, compileConstraint } from "../../../web/lib/constraint/compile.ts";

function refusalOf(constraint: CompilableConstraint): string {
  try {
    compileConstraint(constraint);
    return "none";
  } catch (error) {
    const { code, message } = error as { code: string; message: string };
    return `${code}: ${message}`;
  }
}

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, i) => make(i));

test.each<[object, RegExp]>([
  [
    { items: { type: "string" }, uniqueItems: true },
    /^unsupported: .*"uniqueItems" at #\/properties\/a~1b: /,
  ],
  [{ not: { uniqueItems: true } }, /^unsupported: .*"uniqueItems" at #\/properties\/a~1b\/not: /],
  [{ $ref: "https://example.com/a.json" }, /^unsupported: .*"\$ref" at #\/properties\/a~1b: .*never fetched/],
  [{ $dynamicRef: "#a" }, /^unsupported: .*"\$dynamicRef" at #\/properties\/a~1b: /],
  [{ format: "regex" }, /^unsupported: .*"format" at #\/properties\/a~1b: /],
  [{ pattern: "(a)\\1" }, /^unsupported: .*"pattern" at #\/properties\/a~1b: a backreference/],
  [{ minProperties: 2 }, /^unsupported: .*#\/properties\/a~1b: .*"minProperties"/],
  [{ multipleOf: 86_400 }, /^unsupported: .*#\/properties\/a~1b: .*multipleOf/],
  [
    { anyOf: [{ properties: { c: true } }, true], unevaluatedProperties: false },
    /^unsupported: .*"unevaluatedProperties" at #\/properties\/a~1b: /,
  ],
  [
    { $ref: "#/$defs/missing" },
    /^invalid-argument: "\$ref" at #\/properties\/a~1b points to #\/\$defs\/missing/,
  ],
  [{ type: "text" }, /^invalid-argument: "type" at #\/properties\/a~1b must be a type of JSON, not "text"/],
  [{ maxLength: "3" }, /^invalid-argument: "maxLength" at #\/properties\/a~1b must be a number/],
  [{ pattern: "(" }, /^invalid-argument: "pattern" at #\/properties\/a~1b must be a regular expression/],
  [{ const: Number.NaN }, /^invalid-argument: .*#\/properties\/a~1b\/const is not JSON/],
  [
    { type: "integer", minimum: 1.2, maximum: 1.8 },
    /^invalid-argument: No value .* at #\/properties\/a~1b\./,
  ],
  [
    { type: "object", properties: { name: true }, required: ["nmae"], additionalProperties: false },
    /^invalid-argument: No value .* at #\/properties\/a~1b: "required" names "nmae"/,
  ],
  [{ $ref: "#" }, /^invalid-argument: No value .* at #\./],
  [{ allOf: [{ $ref: "#/properties/a~1b" }] }, /#\/properties\/a~1b refers to itself/],
])("%j", (property, refusal) => {
  const jsonSchema = { type: "object", properties: { "a/b": property }, required: ["a/b"] };
  expect(refusalOf({ jsonSchema })).toMatch(refusal);
});

test("what no `$ref` uses is not judged", () => {
  expect(refusalOf({ jsonSchema: { $defs: { unused: { $dynamicRef: "#a" } } } })).toBe("none");
});

const regex = (source: string) => ({ regex: { source, flags: "u" } });
const chain = (count: number, link: (next: object) => object) => ({
  jsonSchema: {
    $ref: "#/$defs/0",
    $defs: { ...times(count, (i) => link({ $ref: `#/$defs/${i + 1}` })), [count]: { type: "null" } },
  },
});
const cyclic: Record<string, unknown> = {};
cyclic.items = cyclic;

test.each<[string, CompilableConstraint, string]>([
  ["an explosive pattern", regex("[ab]*a[ab]{40}"), "4,000,000 steps"],
  ["nested repeats", regex("((a{999}){999}){999}"), "4,000,000 steps"],
  ["a repeat of nothing", regex("(){999999999999}"), "4,000,000 steps"],
  ["many large classes", regex(times(500, (i) => `[\\p{L}${i}]`).join("")), "4,000,000 steps"],
  ["deep groups", regex(`${"(".repeat(200)}${")".repeat(200)}`), "128 levels"],
  ["a chain of lookaheads", regex("(?:(?=a)){5000}a"), "128 levels"],
  ["a long pattern", regex("a".repeat(50_001)), "50,000 characters"],
  ["a long source", { jsonSchema: true, quoteFrom: "a".repeat(100_001) }, "100,000 characters"],
  ["too many choices", { choices: times(100_000, (i) => `choice number ${i}`) }, "4,000,000 steps"],
  ["a deep schema", { jsonSchema: times(9999, String).reduce((items) => ({ items }), {}) }, "128 levels"],
  ["an object that holds itself", { jsonSchema: cyclic }, "128 levels"],
  ["a chain of references", chain(5000, (next) => next), "128 references"],
  ["a chain of negations", chain(5000, (next) => ({ not: next })), "128 levels"],
  ["a huge minimum", { jsonSchema: { minLength: 1e9 } }, "4,000,000 steps"],
  ["a huge array", { jsonSchema: { minItems: 1e15 } }, "4,000,000 steps"],
  [
    "too many subsets",
    { jsonSchema: { items: { enum: times(40, String) }, uniqueItems: true } },
    '"uniqueItems"',
  ],
  [
    "multiplying alternatives",
    {
      jsonSchema: {
        allOf: times(40, (i) => ({ anyOf: [{ required: [`a${i}`] }, { required: [`b${i}`] }] })),
      },
    },
    "1,024 alternatives",
  ],
])("%s is refused at a stated limit", (_, constraint, limit) => {
  expect(refusalOf(constraint)).toMatch(/^unsupported: .* over the limit of /);
  expect(refusalOf(constraint)).toContain(limit);
});

test.each<[string, CompilableConstraint]>([
  ["10,000 choices", { choices: times(10_000, (i) => `choice number ${i}`) }],
  [
    "2,000 optional properties",
    { jsonSchema: { properties: { ...times(2000, () => ({ type: "string" })) } } },
  ],
  ["a oneOf of 300 constants", { jsonSchema: { oneOf: times(300, (i) => ({ const: `country ${i}` })) } }],
  [
    "a oneOf of 100 tagged objects",
    {
      jsonSchema: {
        oneOf: times(100, (i) => ({ type: "object", properties: { tag: { const: i } }, required: ["tag"] })),
      },
    },
  ],
  [
    "2,000 definitions that hold each other",
    chain(2000, (next) => ({ properties: { next }, required: ["next"] })),
  ],
  ["a long run of letters", regex("\\p{L}{1,200}")],
  ["a pattern that backtracking cannot finish", regex("(a*)*(a|a)+b")],
])("%s is within the limits", (_, constraint) => {
  expect(refusalOf(constraint)).toBe("none");
});
