// Schemas as people write them. Ajv judges where it can; older drafts' cases follow their specifications.
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { FORMATS } from "../../../web/lib/constraint/formats.ts";
import { accepted, Dice, EFFORT, useRandomModel, validator, walks, write } from "./support.ts";

useRandomModel();

const closed = (properties: object, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

async function expectJudgedAsByAjv(jsonSchema: object, texts: string[], count?: number): Promise<void> {
  const isValid = validator(jsonSchema);
  expect(await accepted({ jsonSchema }, texts), JSON.stringify(jsonSchema)).toEqual(texts.filter(isValid));
  for (const text of await walks({ jsonSchema }, count)) expect(isValid(text), text).toBe(true);
}

test.each<[string, object, string[]]>([
  [
    "a tree",
    {
      $ref: "#/$defs/node",
      $defs: {
        node: closed({ n: { type: "integer" }, kids: { type: "array", items: { $ref: "#/$defs/node" } } }, [
          "n",
        ]),
      },
    },
    ['{"n":1,"kids":[{"n":2,"kids":[]},{"n":3}]}', '{"n":1,"kids":[{"kids":[]}]}'],
  ],
  [
    "references by id, anchor and escaped pointer",
    {
      $id: "https://example.com/root.json",
      prefixItems: [{ $ref: "other.json" }, { $ref: "#flag" }, { $ref: "#/$defs/a~1b%25" }],
      $defs: {
        other: { $id: "other.json", const: 1 },
        flag: { $anchor: "flag", const: 2 },
        "a/b%": { const: 3 },
      },
    },
    ["[1,2,3]", "[2]", "[1,1]", "[1,2,2]"],
  ],
  [
    "keys that an escape or a repeat could smuggle in",
    { type: "object", properties: { a: { type: "integer" }, "é😀": { type: "integer" } } },
    ['{"a":1,"a":"x"}', '{"\\u0061":"x"}', '{"\\u00e9\\ud83d\\uDE00":"x"}', '{"a":1,"\\u00e8":"x"}'],
  ],
  [
    "a count that a repeated key could fake",
    { type: "object", properties: { a: true }, minProperties: 2 },
    ['{"x":1,"x":2}', '{"a":1,"a":2}', '{"a":1,"x":2}'],
  ],
  [
    "an exception that a repeated key could undo",
    { type: "object", not: { additionalProperties: { type: "integer" } } },
    ['{"x":"s","x":1}', '{"x":1,"y":"s"}', '{"x":"s","y":"s"}', "{}"],
  ],
  [
    "lengths in characters",
    { type: "string", minLength: 2, maxLength: 2 },
    ['"😀é"', '"😀"', '"\\ud83d\\ude00"', '"\\n\\u0041"', '"\\/\\""', '"abc"'],
  ],
  [
    "a pattern with a length",
    { type: "string", pattern: "^(a|bcd)+!$", maxLength: 5 },
    ['"abcd!"', '"aabcd!"', '"aaaa!"', '"aaaaa"'],
  ],
  [
    "a lookahead that bounds the length",
    { type: "string", pattern: "^(?=.{2,3}\\.?$)([ab|]|\\s|\\.)+" },
    ['"a"', '"ab"', '"abc"', '"abab"', '"aba."', '"abab."', '"a\\n"', '"cc"', '"a."'],
  ],
  [
    "one that binds a single branch",
    { type: "string", pattern: "^(?=.{1,2}$)a+|b" },
    ['"aa"', '"aaa"', '"aaab"'],
  ],
  ["Zod's host names", z.toJSONSchema(z.hostname()), ['"a-b.example"', '"a..b"', `"${"abcd.".repeat(51)}e"`]],
  ["a long limit", { type: "string", format: "uri", maxLength: 1_000_000 }, ['"a:b"', '"a b"']],
  [
    "tags without repeats",
    {
      type: "array",
      items: { enum: [..."abcdefghijklmnopqrst"] },
      uniqueItems: true,
      minItems: 1,
      maxItems: 3,
    },
    ['["a","t","c"]', '["a","t","a"]', "[]"],
  ],
  [
    "unevaluated properties and items",
    {
      allOf: [{ properties: { a: true }, prefixItems: [true] }],
      properties: { b: true },
      unevaluatedProperties: false,
      unevaluatedItems: false,
    },
    ['{"a":1,"b":2}', '{"a":1,"c":2}', "[1]", "[1,2]"],
  ],
  [
    "many conditions on one property",
    {
      type: "object",
      properties: { kind: { type: "integer" } },
      required: ["kind"],
      allOf: Array.from({ length: 30 }, (_, kind) => ({
        if: { properties: { kind: { const: kind } } },
        // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword.
        then: { required: [`only${kind}`] },
      })),
    },
    ['{"kind":7,"only7":0}', '{"kind":7,"only8":0}', '{"kind":30}'],
  ],
  [
    "one of two formats that overlap",
    { type: "string", oneOf: [{ format: "hostname" }, { format: "ipv4" }] },
    ['"example.com"', '"1.2.3.4"'],
  ],
  [
    "what Zod makes",
    z.toJSONSchema(
      z.object({ to: z.email(), id: z.uuid(), at: z.iso.datetime(), count: z.int().positive() }),
    ),
    ["a.b", "a..b"].map(
      (name) =>
        `{"to":"${name}@c.de","id":"123e4567-e89b-42d3-a456-426614174000","at":"2024-02-29T00:00:00Z","count":1}`,
    ),
  ],
])("%s", (_, jsonSchema, texts) => expectJudgedAsByAjv(jsonSchema, texts));

test.each<[string, object, string[], string[]]>([
  [
    "space only after a colon or a comma, and properties in order",
    closed({ a: { type: "array" }, b: true }),
    ['{"a":[1,2],"b":0}', '{"a": [1, 2], "b": 0}'],
    [
      '{"a":  [],"b":0}',
      '{ "a":[],"b":0}',
      '{"a":[],\n"b":0}',
      '{"a":[1,],"b":0}',
      '{"b":0,"a":[]}',
      ' {"a":[],"b":0}',
    ],
  ],
  [
    "a recursive union that only its last property decides",
    {
      oneOf: [
        { type: "integer" },
        ...["+", "*"].map((op) => closed({ left: { $ref: "#" }, op: { const: op } })),
      ],
    },
    [`${'{"left":'.repeat(60)}1${',"op":"*"},"op":"+"}'.repeat(30)}`],
    ['{"left":1,"op":"-"}'],
  ],
  ["only JSON's strings", { type: "string" }, ['"\x7f"'], ['"\n"', '"\\x41"', '"\\ud83d"', '"\\u12"', "'a'"]],
  [
    "only JSON's numbers",
    { type: "number" },
    ["-0.5", "1.5E+21", "1e-07"],
    ["01", "1.", ".5", "+1", "-", "1e", "1e999"],
  ],
  [
    "bounds that rounding would cross",
    { exclusiveMinimum: 0, exclusiveMaximum: 1 },
    ["0.9999999999999999", "1e-300"],
    ["0.99999999999999999", "1e-400", `0.${"0".repeat(400)}1`, "-0", "0.0"],
  ],
  ["a bound that was rounded", { format: "int64" }, ["9007199254740993"], ["9223372036854775808"]],
  [
    "a fraction that rounding would lose",
    { not: { type: "integer" } },
    ["1.5"],
    ["1.0", "1.00000000000000000001"],
  ],
  ["cents", { multipleOf: 0.01 }, ["0.07", "19.990", "3"], ["0.075"]],
  [
    "draft 4's bounds",
    { minimum: 1, exclusiveMinimum: true, maximum: 3, exclusiveMaximum: false },
    ["2", "3"],
    ["1"],
  ],
  [
    "draft 4's tuples",
    { items: [{ const: 1 }], additionalItems: { const: 2 } },
    ["[1,2,2]"],
    ["[2]", "[1,1]"],
  ],
  [
    "draft 4's dependencies",
    { properties: { a: true, b: true, c: true }, dependencies: { a: ["b"], b: { required: ["c"] } } },
    ['{"a":1,"b":1,"c":1}', '{"c":1}'],
    ['{"a":1,"c":1}', '{"b":1}'],
  ],
  [
    "draft 4's ids",
    {
      $schema: "http://json-schema.org/draft-04/schema#",
      items: { $ref: "#n" },
      definitions: { n: { id: "#n", enum: [1] } },
    },
    ["[1]"],
    ["[2]"],
  ],
  [
    "draft 3's spellings",
    { properties: { a: { required: true, divisibleBy: 2 } } },
    ['{"a":2}'],
    ["{}", '{"a":1}'],
  ],
  [
    "keys that objects inherit",
    JSON.parse('{"properties":{"__proto__":{"const":1}},"required":["constructor"],"toString":0}'),
    ['{"__proto__":1,"constructor":0}'],
    ['{"__proto__":2,"constructor":0}', "{}"],
  ],
])("%s", async (_, jsonSchema, yes, no) => {
  expect(await accepted({ jsonSchema }, [...yes, ...no])).toEqual(yes);
});

test("numbers in random ranges", async () => {
  for (let seed = 0; seed < 60 * EFFORT; seed++) {
    const dice = new Dice(seed);
    const number = () =>
      Number(`${dice.pick(["", "-"])}${dice.below(dice.pick([3, 30, 3000]))}e${dice.below(5) - 3}`) + 0;
    const [low, high] = [number(), number()].sort((a, b) => a - b);
    const jsonSchema = {
      type: dice.pick(["integer", "number"]),
      [dice.pick(["minimum", "exclusiveMinimum"])]: low,
      [dice.pick(["maximum", "exclusiveMaximum"])]: dice.pick([high + 8, Math.ceil(high) + 8, 1e9]),
      ...dice.pick([{}, {}, { multipleOf: 7 }, { multipleOf: 0.125 }]),
    };
    const near = Object.values(jsonSchema).flatMap((bound) =>
      typeof bound === "number"
        ? [0, 1, -1, 0.001, -0.001].map((step) => Number((bound + step).toFixed(3)))
        : [],
    );
    await expectJudgedAsByAjv(jsonSchema, [...near, ...dice.several(20, 20, number)].map(String), 5);
  }
});

describe("formats", () => {
  const SAMPLES: Record<string, string[]> = {
    date: ["2024-02-29", "2023-02-29", "1900-02-29", "2000-02-29", "2024-04-31", "2024-12-31"],
    time: ["23:59:59.123+01:00", "24:00:00Z", "12:00:00"],
    "date-time": ["2024-01-05T10:00:00Z", "2024-01-05"],
    duration: ["P1Y2M3DT4H5M", "PT5S", "P2W", "P", "PT"],
    email: ["first.last+tag@mail.example.org", "a@b", ".a@b.c"],
    hostname: ["a-b.example", "-a.example", `${"a".repeat(64)}.example`],
    ipv4: ["192.168.0.255", "256.0.0.1", "1.2.3"],
    ipv6: [
      "::",
      "::1",
      "1::",
      "2001:db8::8a2e:370:7334",
      "1:2:3:4:5:6:7:8",
      "::ffff:1.2.3.4",
      "1::2::3",
      "1:2:3:4:5:6:7",
    ],
    uri: ["https://me@example.com:80/a%20b?c=d#e", "mailto:a@b.c", "/relative", "http://a b"],
    "uri-reference": ["../a?b", "#top", "a\\b"],
    uuid: ["123E4567-e89b-12d3-a456-426614174000", "123e4567"],
  };

  // Ajv has no test of the international formats, which share their ASCII twins' patterns.
  test.each([...FORMATS.keys()].filter((name) => !/^(idn|iri)/.test(`${name}`)) as string[])(
    "%s",
    (format) => {
      const texts = (SAMPLES[format] ?? []).map((text) => JSON.stringify(text));
      return expectJudgedAsByAjv({ type: "string", format }, texts, 16 * EFFORT);
    },
  );
});

describe("quoteFrom", () => {
  const quoteFrom = 'Zoé wrote "order 4471\\B" 😀\r\non 2024-05-01, and then order 4480.';
  const jsonSchema = closed({
    mood: { enum: ["glad"] },
    words: { type: "array", items: { type: "string", minLength: 3, maxLength: 9 }, minItems: 1 },
    order: { type: "string", pattern: "^\\d{4}$" },
    day: { type: "string", format: "date" },
  });

  test("every free string is a passage that keeps its own rules", async () => {
    const isValid = validator(jsonSchema);
    for (const text of await walks({ jsonSchema, quoteFrom }, 24)) {
      expect(isValid(text), text).toBe(true);
      const { words, order, day } = JSON.parse(text);
      for (const passage of [...words, order, day]) expect(quoteFrom).toContain(passage);
    }
  });

  test("just the passages are accepted", async () => {
    for (let seed = 0; seed < 10; seed++) {
      const dice = new Dice(seed);
      const random = (min: number, max: number) =>
        dice.several(min, max, () => dice.pick([...'aab"😀'])).join("");
      const source = random(0, 60);
      const texts = dice.several(60, 60, () => JSON.stringify(random(0, 5)));
      const passages = texts.filter((text) => source.includes(JSON.parse(text)));
      expect(await accepted({ jsonSchema: true, quoteFrom: source }, texts)).toEqual(passages);
    }
  });

  test("a source of 60,000 characters", async () => {
    const dice = new Dice(1);
    const source = dice
      .several(12_000, 12_000, () =>
        dice
          .below(36 ** 4)
          .toString(36)
          .padEnd(5),
      )
      .join("");
    const text = await write({ jsonSchema: { type: "string", minLength: 12 }, quoteFrom: source }, 30);
    expect(source).toContain(JSON.parse(text));
  });

  test("a string that no passage fits is named", async () => {
    const refusal = write({ jsonSchema, quoteFrom: "order 4471" }, 99);
    await expect(refusal).rejects.toThrow("#/properties/day with passages of quoteFrom");
  });
});
