// The store's rules, on a stand-in for localStorage that delivers no events, as when two tabs race.
import { beforeEach, expect, test, vi } from "vitest";
import { type Format, Work } from "../../../web/app/work/work.ts";

const NOTES: Format<string[]> = {
  name: "notes",
  label: "Notes",
  version: 2,
  parse: (text, version) => (version === 1 ? text.split(",") : JSON.parse(text)),
};
const KEY = "nextword.notes.v2/site/";

let items: Record<string, string>;
let room: number;

beforeEach(() => {
  room = Infinity;
  items = Object.create({
    getItem: (key: string) => items[key] ?? null,
    removeItem: (key: string) => delete items[key],
    setItem(key: string, text: string) {
      if (Object.values({ ...items, [key]: text }).join("").length > room) {
        throw new DOMException("Full", "QuotaExceededError");
      }
      items[key] = text;
    },
  });
  vi.stubGlobal("localStorage", items);
  vi.stubGlobal("location", new URL("https://example.com/site/index.html"));
});

const openNotes = () => new Work().open(NOTES, () => undefined);

test("an earlier version is migrated, and goes only once the new one is stored", () => {
  items["nextword.notes.v1/site/"] = "a,b";
  const notes = openNotes();
  expect(notes.value).toEqual(["a", "b"]);
  room = 5;
  notes.write(["a", "b", "c"]);
  expect([notes.trouble, { ...items }]).toEqual(["full", { "nextword.notes.v1/site/": "a,b" }]);
  room = Infinity;
  notes.write(["a", "b", "c"]);
  expect([notes.trouble, { ...items }]).toEqual([undefined, { [KEY]: '["a","b","c"]' }]);
});

test.each([
  ["newer", { "nextword.notes.v3/site/": "[]", [KEY]: "[]" }],
  ["damaged", { [KEY]: "[" }],
])("%s work is neither overwritten nor removed", (trouble, before) => {
  Object.assign(items, before);
  const notes = openNotes();
  notes.write(undefined);
  notes.write(["mine"]);
  expect([notes.trouble, notes.value, { ...items }]).toEqual([trouble, ["mine"], before]);
});

test("a tab that has not heard of the other's work sets it aside, once for the whole clash", () => {
  const [late, other] = [openNotes(), openNotes()];
  for (const count of ["1", "2"]) {
    other.follow();
    other.write(["theirs", count]);
    late.write(["mine", count]);
  }
  expect(late.clashed).toBe(true);
  const held = new Work().holdings().map(({ aside, entries }) => [aside, entries.map(([, text]) => text)]);
  expect(held).toEqual([
    [false, ['["mine","2"]']],
    [true, ['["theirs","2"]']],
  ]);
});

test("work that found no room is stored once other work is erased", () => {
  items["nextword.draft.v1"] = "A long draft";
  room = 14;
  const work = new Work();
  const notes = work.open(NOTES, () => true);
  notes.write(["mine"]);
  expect(notes.saved).toBe(false);
  work.erase({ name: "draft", aside: false });
  expect([notes.saved, { ...items }]).toEqual([true, { [KEY]: '["mine"]' }]);
});
