import type { Step } from "nextword";
import { expect, test } from "vitest";
import { formatChance, formatNumber, formatOdds, pieces } from "../../../web/elements/format.ts";
import { type Path, setAside } from "../../../web/elements/state/branches.ts";
import { clusters, splitBytes } from "../../../web/elements/state/characters.ts";
import { findLoops } from "../../../web/elements/state/loops.ts";

function path(letters: string): Path {
  return [...letters].map((text) => ({ id: text.charCodeAt(0), text }) as Step);
}

test.each([
  ["abcabc", "...^^^"],
  ["abcxabc", "......."],
  ["aab", "..."],
  ["aaaab", ".^^^."],
  ["abababx", "..^^^^."],
  ["abcdefghijabcdefgh", "..........^^^^^^^^"],
])("the loops in %s are %s", (letters, marks) => {
  expect(
    findLoops(path(letters))
      .map((looping) => (looping ? "^" : "."))
      .join(""),
  ).toBe(marks);
});

test.each([
  [[], "abc", "abx", ["abc"]],
  [[], "ab", "abx", []],
  [["abc", "ay"], "abx", "abc", ["abx", "ay"]],
  [["abc"], "ab", "ay", ["abc"]],
])("with branches %j, leaving %s for %s keeps %j", (branches, left, current, kept) => {
  expect(setAside(branches.map(path), path(left), path(current))).toEqual(kept.map(path));
});

test("figures are never rounded to impossible or certain", () => {
  expect([0, 1e-9, 0.34, 0.9999, 1].map(formatChance)).toEqual(["0%", "<0.1%", "34.0%", ">99.9%", "100%"]);
  expect([0.36, 1 / 2500, 1e-21].map(Math.log).map(formatOdds)).toEqual(["36.0%", "1 in 2,500", "1 in 10²¹"]);
  expect([-0.001, -1.5].map((value) => formatNumber(value, 2))).toEqual(["0.00", "−1.50"]);
});

test("a character that spans tokens is shown once", () => {
  const tokens = [[0x61, 0xe2], [0x82], [0xac]].map((bytes) => ({
    id: 0,
    text: "",
    bytes: Uint8Array.from(bytes),
  }));
  expect(pieces(tokens)).toEqual(["a", "", "€"]);
});

test("tokens group wherever a cut falls inside a character", () => {
  const bytes = new TextEncoder().encode("a猫é😀b");
  const cutAt = (...ends: number[]) =>
    ends.map((end, id) => ({ id, text: "", bytes: bytes.slice(ends[id - 1] ?? 0, end) }));
  const sizes = (...ends: number[]) => clusters(cutAt(...ends)).map((group) => group.length);
  expect(sizes(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)).toEqual([1, 3, 2, 4, 1]);
  expect(sizes(2, 5, 6, 10, 11)).toEqual([3, 1, 1]);
  expect(splitBytes(cutAt(3, 8)[1])).toEqual([[0xab], [0xc3, 0xa9], [0xf0, 0x9f]]);
});
