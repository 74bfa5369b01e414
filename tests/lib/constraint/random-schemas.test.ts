// Random schemas against Ajv: nothing invalid is written or accepted, and nothing valid is shut out.
import { expect, test } from "vitest";
import { compileConstraint } from "../../../web/lib/constraint/compile.ts";
import { NextwordError } from "../../../web/lib/errors.ts";
import { accepted, Dice, EFFORT, useRandomModel, validator, walks } from "./support.ts";

useRandomModel();

const KEYS = ["a", "b", "ab", 'é"'];
const STRINGS = ["", "a", "b", "ab", "abc", "1", "😀", "a\n"];
const NUMBERS = [-10, -1.5, -1, 0, 0.25, 1, 2, 2.5, 3, 6, 10, 99.75, 100];
const PATTERNS = ["^a", "b$", "^[ab]*$", "\\d", "^.$", "^(?!a)"];
const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];

function randomValue(dice: Dice, depth: number): unknown {
  const kind = dice.below(depth > 0 ? 7 : 3);
  if (kind < 3) return dice.pick<unknown>([[null, true, false], STRINGS, NUMBERS][kind]);
  if (kind < 5) return dice.several(0, 3, () => randomValue(dice, depth - 1));
  return Object.fromEntries(dice.several(0, 2, () => [dice.pick(KEYS), randomValue(dice, depth - 1)]));
}

/** `inside` is set within an item or property, where a schema may refer to the root. */
function randomSchema(dice: Dice, depth: number, inside = false): object | boolean {
  if (dice.below(12) === 0) return dice.below(3) > 0;
  if (inside && dice.below(12) === 0) return { $ref: "#" };
  const same = () => randomSchema(dice, depth - 1, inside);
  const inner = () => randomSchema(dice, depth - 1, true);
  const keys = () => [...new Set(dice.several(1, 2, () => dice.pick(KEYS)))];
  const byKey = (make: () => unknown) => Object.fromEntries(keys().map((key) => [key, make()]));
  const flat: (() => object)[] = [
    () => ({ type: dice.pick(TYPES) }),
    () => ({ type: [...new Set(dice.several(1, 3, () => dice.pick(TYPES)))] }),
    () => ({ enum: dice.several(1, 4, () => randomValue(dice, dice.below(2))) }),
    () => ({ const: randomValue(dice, 1) }),
    () => ({
      [dice.pick(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"])]: dice.pick(NUMBERS),
    }),
    () => ({ multipleOf: dice.pick([2, 3, 0.5, 0.25]) }),
    () => ({ [dice.pick(["min", "max"]) + dice.pick(["Length", "Items", "Properties"])]: dice.below(3) }),
    () => ({ pattern: dice.pick(PATTERNS) }),
    () => ({ required: keys() }),
    () => ({ dependentRequired: byKey(keys) }),
  ];
  const nested: (() => object)[] = [
    () => ({ properties: byKey(inner) }),
    () => ({ type: "object", properties: byKey(inner), required: keys() }),
    () => ({ properties: byKey(inner), additionalProperties: inner() }),
    () => ({ patternProperties: { [dice.pick(PATTERNS)]: inner() } }),
    () => ({ additionalProperties: dice.below(2) === 0 && inner() }),
    () => ({ propertyNames: randomSchema(dice, 0) }),
    () => ({ dependentSchemas: byKey(same) }),
    () => ({ items: inner() }),
    // Ajv skips a `contains` beside a `prefixItems` that is longer than the array.
    () => ({ allOf: [{ prefixItems: dice.several(1, 2, inner), items: dice.below(2) === 0 || inner() }] }),
    () => ({ contains: inner(), minContains: 1 + dice.below(2), maxContains: 2 + dice.below(2) }),
    () => ({ items: { enum: dice.several(1, 4, () => randomValue(dice, 0)) }, uniqueItems: true }),
    () => ({ allOf: dice.several(1, 3, same) }),
    () => ({ anyOf: dice.several(1, 3, same) }),
    () => ({ oneOf: dice.several(2, 3, same) }),
    () => ({ not: same() }),
    () => ({ if: same(), [dice.pick(["then", "else"])]: same(), [dice.pick(["then", "else"])]: same() }),
  ];
  return Object.assign(
    {},
    ...dice.several(1, 3, () => dice.pick(depth > 0 && dice.below(4) > 0 ? nested : flat)()),
  );
}

/** The value's texts, with the properties of each object in every order. */
function spellings(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [JSON.stringify(value)];
  const joined = (parts: string[][]) =>
    parts.reduce(
      (heads, tails) => heads.flatMap((head) => tails.map((tail) => (head ? `${head}, ${tail}` : tail))),
      [""],
    );
  if (Array.isArray(value)) return joined(value.map(spellings)).map((text) => `[${text}]`);
  const members = Object.entries(value).map(([key, member]) =>
    spellings(member).map((text) => `${JSON.stringify(key)}:${text}`),
  );
  return [...new Set([...joined(members), ...joined(members.reverse())])].map((text) => `{${text}}`);
}

test(
  "random schemas",
  async () => {
    const seen = { schemas: 0, refused: 0, valid: 0, invalid: 0 };
    for (let seed = 0; seed < 250 * EFFORT; seed++) {
      const dice = new Dice(seed);
      const jsonSchema = randomSchema(dice, 1 + dice.below(3));
      const about = `seed ${seed}: ${JSON.stringify(jsonSchema)}`;
      const isValid = validator(jsonSchema);
      const values = dice.several(30, 30, () => spellings(randomValue(dice, 2)));
      // Unnamed keys could repeat, so only one of them counts.
      const countsKeys = /(min|max)Properties/.test(about);
      try {
        compileConstraint({ jsonSchema });
      } catch (error) {
        const { code, message } = error as NextwordError;
        if (code === "unsupported") seen.refused++;
        else expect(message, about).toMatch(/No value can be written/);
        if (code !== "unsupported" && !countsKeys) expect(values.flat().filter(isValid), about).toEqual([]);
        continue;
      }

      seen.schemas++;
      for (const text of await walks({ jsonSchema }))
        expect(isValid(text), `${about} wrote ${text}`).toBe(true);
      const taken = await accepted({ jsonSchema }, values.flat());
      for (const texts of values) {
        const valid = isValid(texts[0]);
        seen[valid ? "valid" : "invalid"]++;
        if (valid && countsKeys) continue;
        expect(
          texts.some((text) => taken.includes(text)),
          `${about} on ${texts[0]}`,
        ).toBe(valid);
      }
    }
    expect(Math.min(seen.valid, seen.invalid)).toBeGreaterThan(1500);
    expect(seen.refused).toBeLessThan(seen.schemas / 10);
  },
  120_000 * EFFORT,
);

test(
  "a damaged schema compiles, or gets one of the library's own errors",
  () => {
    const junk = [
      null,
      -1,
      1.5,
      1e308,
      2 ** 53,
      "",
      "#",
      "#/a/b",
      "(",
      "%",
      [],
      [[]],
      [null],
      {},
      { $ref: "#" },
      true,
      false,
    ];
    const keywords =
      `$ref $id id $anchor $schema type enum items additionalItems required dependencies format pattern not
    unevaluatedItems unevaluatedProperties multipleOf exclusiveMinimum maxItems oneOf if then __proto__`.split(
        /\s+/,
      );
    let refused = 0;
    for (let seed = 0; seed < 1500 * EFFORT; seed++) {
      const dice = new Dice(seed);
      const text = JSON.stringify(randomSchema(dice, 2), (_, value) => {
        if (dice.below(16) === 0) return structuredClone(dice.pick(junk));
        const isObject = value?.constructor === Object;
        return isObject && dice.below(6) === 0
          ? { ...value, [dice.pick(keywords)]: structuredClone(dice.pick(junk)) }
          : value;
      });
      try {
        compileConstraint({ jsonSchema: JSON.parse(text) });
      } catch (error) {
        expect(error, text).toBeInstanceOf(NextwordError);
        refused++;
      }
    }
    expect(refused).toBeGreaterThan(300);
  },
  120_000 * EFFORT,
);
