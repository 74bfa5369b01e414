/** The wording of extraction's questions, and the worked examples that teach a model to answer them. */

import { isRecord } from "../../shared/json.ts";
import { numbersIn } from "./numbers.ts";
import type { Plan } from "./plan.ts";
import { inWords } from "./words.ts";

export const MISSING = " not mentioned\n";

/** What a value is called: the keys on the way to it, in which "items" becomes "second item". */
export interface Name {
  keys: string[];
  /** That of a list, for its items. */
  description?: string;
}

export const ROOT: Name = { keys: [] };
const ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split(" ");

export function memberName({ keys }: Name, key: string): Name {
  return { keys: [...keys, inWords(key)] };
}

export function itemName({ keys }: Name, index: number, description: string): Name {
  const singular = (keys.at(-1) ?? "items")
    .replace(/(?<=[^aeiou])ies$/, "y")
    .replace(/(?<=ss|sh|ch|x)es$|(?<![su])s$/, "");
  return { keys: [...keys.slice(0, -1), `${ORDINALS[index] ?? "next"} ${singular}`], description };
}

export function subjectOf({ keys }: Name): string {
  return keys.join(" ") || "value";
}

export function wordingOf(name: Name, plan: Pick<Plan, "kind" | "description">): string {
  const subject = subjectOf(name);
  const note = (plan.description || name.description)
    ?.replace(/^\p{Lu}(?=\p{Ll})/u, (first) => first.toLowerCase())
    .replace(/[.?]$/, "");
  if (plan.kind !== "boolean")
    return `What is the ${note ? `${subject} (${note})` : subject}? The ${subject} is`;
  const claim = note ? `that ${note.replace(/^(whether|(true )?if) /, "")}` : `"${subject}" applies`;
  return `Question: Does the text say ${claim}?\nAnswer:`;
}

export function saying(value: unknown): string {
  if (typeof value === "boolean") return value ? " Yes\n" : " No\n";
  return value === null || value === undefined ? MISSING : ` ${JSON.stringify(String(value))}\n`;
}

export function opening(text: string): string {
  return `Text: ${text.trim()}\n`;
}

type Line = [key: string, description: string, answer: string | null];

function worked(text: string, lines: Line[]): string {
  const answered = lines.map(
    ([key, description, answer]) =>
      wordingOf(memberName(ROOT, key), { kind: "quoted", description }) + saying(answer),
  );
  return `${opening(text)}${answered.join("")}\n`;
}

const BEAGLE =
  "Could Dr. Amsel see our beagle today? Biscuit is 4 years old and has been limping since Sunday.";
const MATCH =
  "Match report by Ida Brandt\nElm United lost to Harbour Rovers in front of 2,350 fans at the old stadium.";

/** Their answers do not come in the text's order, since a small model would otherwise just copy on. */
export const QUOTING: string = [
  worked(BEAGLE, [
    ["breed", "", "beagle"],
    ["weight", "its weight in kg", null],
    ["vet", "who should treat it", "Dr. Amsel"],
    ["age", "", "4"],
    ["owner", "", null],
    ["symptom", "what is wrong with it", "limping"],
  ]),
  worked(
    "just finished The Salt Road, a ghost story of 412 pages about smugglers and grief, from the library in Whitby (shelf mark FIC-208)",
    [
      ["genre", "the kind of book", "ghost story"],
      ["author", "", null],
      ["shelf mark", "the code on the shelf", "FIC-208"],
      ["book title", "", "The Salt Road"],
      ["year", "when it was published", null],
      ["town", "", "Whitby"],
      ["first theme", "", "smugglers"],
      ["second theme", "", "grief"],
      ["third theme", "", null],
    ],
  ),
  worked(MATCH, [
    ["winner", "the team that won", "Harbour Rovers"],
    ["date", "the day of the match", null],
    ["attendance", "how many people watched", "2,350"],
    ["venue", "", "old stadium"],
    ["reporter", "", "Ida Brandt"],
  ]),
].join("");

/** For the values that a schema fixes, which need not be the text's own words. */
export const JUDGING: string = [
  worked(BEAGLE, [
    ["species", "", "dog"],
    ["sex", "", null],
  ]),
  worked("just finished The Salt Road, a ghost story from the library in Whitby. loved it", [
    ["format", "how it was read", null],
    ["opinion", "", "favourable"],
  ]),
  worked(MATCH, [["outcome", "how it ended for Elm United", "defeat"]]),
].join("");

/** Goes before "subject:", to ask what such a value looks like in any text. */
export const KINDS =
  'vet: "Dr. Amsel"\nshelf mark: "FIC-208"\nattendance: "2,350"\nbreed: "beagle"\nwinning team: "Harbour Rovers"\n';

/** A caller's example, as the questions that would have found its value. */
export function workedExample(root: Plan, { text, value }: { text: string; value: unknown }): string {
  const numbers = numbersIn(text);
  function lines(plan: Plan, name: Name, given: unknown): string[] {
    if (plan.kind === "object") {
      const known = new Map(isRecord(given) ? Object.entries(given) : []);
      const members =
        plan.variants.find((variant) =>
          [...known.keys()].every((key) => variant.some((member) => member.key === key)),
        ) ??
        plan.variants[0] ??
        [];
      return members.flatMap(({ key, plan }) => lines(plan, memberName(name, key), known.get(key)));
    }
    if (plan.kind === "list") {
      const items = [...(Array.isArray(given) ? given : []), null];
      return items.flatMap((item, i) => {
        const itemPlan = plan.first[i] ?? plan.rest;
        return itemPlan ? lines(itemPlan, itemName(name, i, plan.description), item) : [];
      });
    }
    const stated = typeof given === "number" && numbers.find(({ json }) => Number(json) === given);
    return [wordingOf(name, plan) + saying(stated ? stated.spelling : given)];
  }
  return `${opening(text)}${lines(root, ROOT, value).join("")}\n`;
}
