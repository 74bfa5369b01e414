// Patterns mean what they mean to JavaScript's own RegExp.
import { describe, expect, test } from "vitest";
import { matches } from "../../../web/lib/constraint/dfa.ts";
import { MAX_STEPS, withSteps } from "../../../web/lib/constraint/limits.ts";
import { regexDfa } from "../../../web/lib/constraint/regex.ts";
import { NextwordError } from "../../../web/lib/errors.ts";
import { accepted, Dice, EFFORT, useRandomModel, walks, write } from "./support.ts";

useRandomModel();

const LETTERS = [..."aabbAk1 _-\n\\c{éÉſ\u212a\u2028😀😁\x01"];

/** `test` would also try between the halves of a character, which the standard does not. */
function reference(source: string, flags: string, whole: boolean): RegExp {
  return new RegExp(whole ? `(?:${source})(?![^])` : `[^]*?(?:${source})`, `${flags}y`);
}

/** TypeScript's target here has no literals with the flag v. */
const withSets = (source: string) => new RegExp(source, "v");

function isMatch(regex: RegExp, text: string): boolean {
  regex.lastIndex = 0;
  return regex.test(text);
}

/** Gives how many of some random texts match. */
function compare(source: string, flags: string, dice: Dice): number {
  const whole = dice.below(2) === 0;
  const expected = reference(source, flags, whole);
  const texts = dice.several(60, 60, () => dice.several(0, 4, () => dice.pick(LETTERS)).join(""));
  return withSteps(MAX_STEPS, () => {
    const dfa = regexDfa(source, flags, whole);
    const found = texts.filter((text) => matches(dfa, text));
    expect(found, `${expected}`).toEqual(texts.filter((text) => isMatch(expected, text)));
    return found.length;
  });
}

function randomPattern(dice: Dice, depth: number): string {
  const atoms =
    String.raw`a b k é 😀 . \w \W \d \s \S [ab] [^a] [^] [a-z] [à-ÿ] \n \x41 \u00e9 \ud83d\ude00 \cA`.split(
      " ",
    );
  const quantified = (atom: string) =>
    atom + dice.pick(["", "", "", "*", "+", "?", "*?", "{2}", "{0,2}", "{1,}"]);
  const term = () => {
    const kind = dice.below(depth > 0 ? 10 : 7);
    if (kind < 6) return quantified(dice.pick(atoms));
    if (kind < 7) return dice.pick(["^", "$", "\\b", "\\B"]);
    const inside = randomPattern(dice, depth - 1);
    return kind < 9
      ? quantified(`(${dice.pick(["", "?:"])}${inside})`)
      : `(?${dice.pick(["=", "!"])}${inside})`;
  };
  return dice.several(1, 2, () => dice.several(0, 3, term).join("")).join("|");
}

test("random patterns match what RegExp does", () => {
  let found = 0;
  const explosive = [];
  for (let seed = 0; seed < 500 * EFFORT; seed++) {
    const dice = new Dice(seed);
    const source = randomPattern(dice, 2);
    try {
      found += compare(source, dice.pick(["", "", "u", "u", "i", "iu", "m", "su"]), dice);
    } catch (error) {
      if (!(error instanceof NextwordError && /over the limit/.test(error.message))) throw error;
      explosive.push(source);
    }
  }
  expect(found).toBeGreaterThan(5000);
  expect(explosive.length, explosive.join("\n")).toBeLessThan(3 * EFFORT);
});

test("fuzzed syntax is read as RegExp reads it, or refused by name", () => {
  const scraps = [
    ..."ab1ck\\\\\\[[]]{}(()),-^$|*+?.=!:<>ux0😀",
    "{1}",
    "{1,",
    "(?",
    "\\u{61}",
    "\\x6",
    "\\01",
    "(?<n>",
    "--",
    "&&",
  ];
  let compared = 0;
  for (let seed = 0; seed < 6000 * EFFORT; seed++) {
    const dice = new Dice(seed);
    const source = dice.several(1, 7, () => dice.pick(scraps)).join("");
    const flags = dice.pick(["", "", "", "i", "u"]);
    try {
      withSteps(MAX_STEPS, () => regexDfa(source, flags, true));
    } catch (error) {
      expect(error).toBeInstanceOf(NextwordError);
      expect((error as Error).message).toMatch(/Invalid regular expression|backreference|lookbehind/);
      continue;
    }
    compare(source, flags, dice);
    compared++;
  }
  expect(compared).toBeGreaterThan(1500);
});

describe.each<[RegExp, string[]]>([
  [/\p{Lu}\p{Ll}+/u, ["Éa", "Жж", "𝒳a", "éa", "A1"]],
  [/[😀-🙏]{2}/u, ["😀🙏", "😀", "😀🚀"]],
  [/^.$/, ["é", "😀", "\n"]],
  [/\ud83d[\ude00-\ude01]|../, ["😀", "🚀", "ab", "a"]],
  [withSets("[[a-z]--[aeiou]]+"), ["rhythm", "rhyme"]],
  [/(?=.*\d)(?=.*[a-z])\w{4,6}/, ["ab12", "abcd", "1234", "a1"]],
  [/((?!ab).)*/, ["", "aab", "ba", "aaé"]],
  [/(?<area>\d{3})-\d{4}/g, ["555-0100", "555-01000"]],
  [/stra(ß|ss)e/i, ["STRASSE", "Straße", "strase"]],
  [/[^\0-\u07ff\u0801-\uffff]/u, ["\u0800", "\u07ff", "\u0801", "\u{10000}", "\u{10ffff}"]],
])("%s", (regex, texts) => {
  const expected = reference(regex.source, regex.flags, true);

  test("accepts the texts that RegExp does", async () => {
    expect(await accepted({ regex }, texts)).toEqual(texts.filter((text) => isMatch(expected, text)));
  });

  test("holds a random model, under tight limits too", async () => {
    for (const text of await walks({ regex })) expect(isMatch(expected, text), text).toBe(true);
  });
});

test("the room that a text needs is counted in tokens", async () => {
  expect(await write({ choices: ["no", "positive"] }, 1)).toBe("positive");
  expect(await write({ regex: "no|positive" }, 1)).toBe("positive");
  const jsonSchema = { type: "object", properties: { ab: { enum: ["no", "positive"] } }, required: ["ab"] };
  expect(await write({ jsonSchema }, 5)).toBe('{"ab":"positive"}');
  await expect(write({ jsonSchema }, 4)).rejects.toThrow(/5 tokens/);
});

test.each([
  ["(a)\\1", "unsupported", /backreference/],
  ["(?<=a)b", "unsupported", /lookbehind/],
  [withSets("[\\q{ab}]"), "unsupported", /matches strings/],
  ["a(", "invalid-argument", /Unterminated group/],
  ["a^b", "invalid-argument", /No text matches/],
])("%s is refused", async (regex, code, message) => {
  await expect(write({ regex }, 10)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});
