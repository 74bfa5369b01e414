// What a model means to say under a schema arrives whole.
import { load } from "nextword";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { parseJson, stringifyJson } from "../../../web/shared/json.ts";
import { accepted, Dice, useRandomModel, validator, walks } from "./support.ts";

useRandomModel();

const objectOf = (keys: string[], more: object = {}) => ({
  type: "object",
  properties: Object.fromEntries(keys.map((key) => [key, { enum: [1, 2] }])),
  additionalProperties: false,
  ...more,
});
const textOf = (keys: Iterable<string>) => `{${Array.from(keys, (key) => `"${key}":1`)}}`;

/** Every list of up to `length` keys, repeats included. */
function sequences(keys: string, length: number): string[] {
  return length === 0
    ? [""]
    : ["", ...[...keys].flatMap((key) => sequences(keys, length - 1).map((rest) => key + rest))];
}

describe("an optional key that was passed over may still come, once", () => {
  test.each<[string, object, RegExp?]>([
    ["alone", {}],
    ["with at least one key", { minProperties: 1 }],
    ["with counts", { minProperties: 2, maxProperties: 3 }],
    ["with a dependency", { dependentRequired: { c: ["a"] } }],
    ["with exactly one of two keys", { oneOf: [{ required: ["a"] }, { required: ["b"] }] }, /^[ab]/],
    ["beside required keys", { required: ["b", "d"] }, /^a?b/],
  ])("%s", async (_, more, order = /^/) => {
    const jsonSchema = objectOf([..."abcd"], more);
    const isValid = validator(jsonSchema);
    const lists = sequences("abcd", 4);
    const expected = lists
      .filter((keys) => new Set(keys).size === keys.length && order.test(keys))
      .map(textOf);
    expect(await accepted({ jsonSchema }, lists.map(textOf))).toEqual(expected.filter(isValid));
  });

  test("among many", async () => {
    const keys = Array.from({ length: 80 }, (_, i) => `k${i}`);
    const jsonSchema = objectOf(keys, { minProperties: 1 });
    const backwards = keys.toReversed();
    const texts = [textOf(backwards), textOf([...backwards, "k40"]), textOf(["k3", "k1", "k3"])];
    expect(await accepted({ jsonSchema }, texts)).toEqual([texts[0]]);
    for (const text of await walks({ jsonSchema }, 16))
      expect(Object.keys(JSON.parse(text)), text).toHaveLength(text.split(":").length - 1);
  });

  test("in each object of its own", async () => {
    const inner = objectOf(["a", "b"]);
    const jsonSchema = { type: "array", items: { ...inner, properties: { a: inner, b: { const: 1 } } } };
    const texts = ['[{"b":1,"a":{"b":1,"a":1}},{"b":1,"a":{}}]', '[{"b":1,"a":{},"b":1}]'];
    expect(await accepted({ jsonSchema }, texts)).toEqual([texts[0]]);
  });

  test("and after a key that the schema does not name", async () => {
    const jsonSchema = objectOf(["a", "b"], { additionalProperties: true });
    expect(await accepted({ jsonSchema }, [textOf("bxa"), textOf("bxb")])).toEqual([textOf("bxa")]);
  });
});

test.each<[object, string]>([
  [{ type: "string" }, '"a"'],
  [{ type: "string", enum: ["a"] }, '"a"'],
  [{ $ref: "#/$defs/one" }, "1"],
  [{ allOf: [{ $ref: "#/$defs/one" }] }, "1"],
])("nullable adds null to %j, and nothing else", async (schema, valid) => {
  const texts = [valid, "null", "true"];
  const taken = (nullable: boolean) =>
    accepted({ jsonSchema: { ...schema, nullable, $defs: { one: { const: 1 } } } }, texts);
  expect([await taken(true), await taken(false)]).toEqual([[valid, "null"], [valid]]);
});

describe("a whole number keeps all its digits", () => {
  const DIGITS = "9400111899223197428491";

  test("in a value, or else the call says why it cannot", async () => {
    using model = await load({ table: { x: { [`[${DIGITS}]`]: 1 } } });
    const write = (jsonSchema: object) => model.generate("x", { constraint: { jsonSchema } });
    expect((await write({ type: "array" })).value).toEqual([9400111899223197428491n]);
    await expect(write(z.array(z.number()))).rejects.toMatchObject({
      message: expect.stringContaining("ask for a string"),
      cause: { text: `[${DIGITS}]` },
    });
  });

  test.each<[string, unknown]>([
    [
      "[9007199254740991, 9007199254740993, -9007199254740993]",
      [2 ** 53 - 1, 2n ** 53n + 1n, -(2n ** 53n + 1n)],
    ],
    [`{"2": ${DIGITS}.00, "1": "\\"${DIGITS}"}`, { 1: `"${DIGITS}`, 2: BigInt(DIGITS) }],
    [`[6.022e23, -1E+300, 0.${DIGITS}]`, [6.022e23, -1e300, 0.9400111899223197]],
  ])("%s", (text, value) => expect(parseJson(text)).toEqual(value));

  test("through writing and reading", () => {
    const dice = new Dice(1);
    for (let round = 0; round < 200; round++) {
      const digits = `${dice.pick(["", "-"])}1${dice.several(0, 30, () => dice.below(10)).join("")}`;
      const text = `{"a\\"":[${digits},null,"${digits}",{}]}`;
      expect(stringifyJson(parseJson(text))).toBe(text);
    }
  });
});
