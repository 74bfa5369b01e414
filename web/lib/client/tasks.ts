/** Checks the arguments of classify() and extract(), whose work is the worker's. */

import { isRecord } from "../../shared/json.ts";
import { MAX_SOURCE_LENGTH } from "../constraint/limits.ts";
import { invalid } from "../errors.ts";
import type { Classifying as ClassifyRequest } from "../tasks/classify.ts";
import type { Extracting as ExtractRequest } from "../tasks/extract.ts";
import type { Abortable, Classifying, Extracting } from "../types.ts";
import { type Check, checkOptions, integer, listOf, recordOf, rule, string } from "./checks.ts";
import { plainSchema, schemaObject } from "./constraints.ts";
import { checkSize } from "./limits.ts";
import { promptData } from "./prompt-data.ts";
import * as schemas from "./schemas.ts";

const MAX_LABELS = 1000;

function examplesOf(answer: string): Check {
  const isWhole = (v: unknown): boolean =>
    isRecord(v) && typeof v.text === "string" && v[answer] !== undefined;
  return listOf(rule(`{ text, ${answer} }`, isWhole));
}

export function classifyRequest(
  text: string,
  given: unknown,
  options?: Classifying,
): ClassifyRequest & Abortable {
  const { signal, examples = [] } = checkOptions(options, {
    ...schemas.abortable,
    examples: examplesOf("label"),
  });
  schemas.text(text, "text");
  (Array.isArray(given) ? listOf(string) : recordOf(string))(given, "labels");
  const entries: string[][] = Array.isArray(given)
    ? given.map((name) => [name, ""])
    : Object.entries(given as object);
  checkSize("labels", entries.length, "entries", MAX_LABELS);
  const labels = new Map(
    entries.map(([name, description]) => [name, { name, description, examples: [] as string[] }]),
  );
  if (labels.size === 0 || labels.size < entries.length || entries.some(([name]) => !name.trim()))
    throw invalid("labels must have at least one label, none of them empty and none twice.");
  for (const [i, { text, label }] of examples.entries()) {
    const owner = labels.get(label);
    if (!owner)
      throw invalid(`examples[${i}] has the label ${JSON.stringify(label)}, which is not among the labels.`);
    owner.examples.push(text);
  }
  return { text, labels: promptData([...labels.values()], "labels"), signal };
}

export function extractRequest(
  text: string,
  schema: object,
  options?: Extracting,
): ExtractRequest & Abortable {
  const {
    signal,
    instructions = "",
    examples = [],
    maxTokens,
  } = checkOptions(options, {
    ...schemas.abortable,
    instructions: schemas.text,
    examples: examplesOf("value"),
    maxTokens: integer(0),
  });
  string(text, "text");
  checkSize("text", text.length, "characters", MAX_SOURCE_LENGTH);
  schemaObject(schema, "schema");
  const plain = promptData(examples, "examples", { spellBigints: true });
  return { text, jsonSchema: plainSchema(schema), instructions, examples: plain, maxTokens, signal };
}
