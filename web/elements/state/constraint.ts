/** Turns what a reader types into the library's constraint. */
import type { Constraining } from "nextword";
import { joined } from "../format.ts";
import type { Settings } from "./settings.ts";
import { toError } from "./store.ts";

/** The setting that holds the text of each kind. */
export const CONSTRAINT_KEYS = { choices: "choices", regex: "regex", "json-schema": "jsonSchema" } as const;
export type ConstraintKind = keyof typeof CONSTRAINT_KEYS;

/** The kind that is switched on. Its text may still be empty. */
export function constraintKind(settings: Settings): ConstraintKind | undefined {
  if (settings.constraint !== "auto") return settings.constraint === "none" ? undefined : settings.constraint;
  return (Object.keys(CONSTRAINT_KEYS) as ConstraintKind[]).find((kind) => settings[CONSTRAINT_KEYS[kind]]);
}

/** The constraint in force, unread. A pattern of spaces is a pattern. */
export function constraintSource(settings: Settings): { kind: ConstraintKind; text: string } | undefined {
  const kind = constraintKind(settings);
  const text = kind && settings[CONSTRAINT_KEYS[kind]];
  return text && (kind === "regex" || text.trim()) ? { kind, text } : undefined;
}

/** The library checks what the JSON holds. */
function readJson<T>(text: string, what: string): T {
  try {
    return JSON.parse(text.trim());
  } catch (thrown) {
    throw new SyntaxError(`${what} is not valid JSON: ${toError(thrown).message}`);
  }
}

function readChoices(text: string, prompt: string): string[] {
  if (/^\s*\[\s*["\]]/.test(text)) return readJson(text, "The list of choices");
  const choices = text.split(/[,\n]/).map((choice) => joined(prompt, choice.trim()));
  return choices.filter(Boolean);
}

/** Throws if the text cannot be read. */
export function constraintOptions(settings: Settings): Constraining {
  const { kind, text = "" } = constraintSource(settings) ?? {};
  if (kind === "choices") return { constraint: { choices: readChoices(text, settings.prompt) } };
  if (kind === "regex") return { constraint: { regex: text } };
  return kind ? { constraint: { jsonSchema: readJson<object>(text, "The schema") } } : {};
}
