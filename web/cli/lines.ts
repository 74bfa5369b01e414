/** What classify and extract share: they answer each line of a file with a line of JSON. */
import { MAX_SOURCE_LENGTH } from "../lib/constraint/limits.ts";
import { NextwordError } from "../lib/errors.ts";
import type { Model } from "../lib/index.ts";
import { stringifyJson } from "../shared/json.ts";
import { type Arguments, usageError } from "./command.ts";
import { loadModel } from "./model-flags.ts";
import { readJsonFile, readTextFile } from "./read-text.ts";
import { printable } from "./terminal.ts";

export const LINES_HELP = `Without FILE, the lines are read from stdin. Each that is not blank gets a line of JSON, with its number,
its text and the answer. A line that cannot be answered gets an error there, and the exit code is then 1.`;

/** So many lines share the model's passes. */
const LINES_AT_ONCE = 4;

export async function readExamples<Example>(
  args: Arguments,
  signal: AbortSignal,
): Promise<Example[] | undefined> {
  const path = args.text("examples");
  return path === undefined ? undefined : ((await readJsonFile(path, signal)) as Example[]);
}

/** Any other error would come again for every line. */
function isFaultOf(text: string, { code }: NextwordError): boolean {
  if (code === "invalid-argument") return text.length > MAX_SOURCE_LENGTH;
  return code === "context-full" || code === "not-stated";
}

/**
 * Blank lines are passed over. A line that fails gets an `error` in place of its answer, and the command goes on, so
 * that one odd line does not cost the rest.
 */
export async function answerLines(
  args: Arguments,
  signal: AbortSignal,
  answer: (model: Model, text: string) => Promise<object>,
): Promise<void> {
  const [path = "-"] = args.positionals;
  if (path === "-" && process.stdin.isTTY)
    throw usageError("Name a file with a text on each line, or pipe one in.");
  const lines = (await readTextFile(path, signal))
    .split(/\r\n?|\n/)
    .map((text, index) => ({ line: index + 1, text: text.trim() }))
    .filter(({ text }) => text !== "");

  const model = await loadModel(args, signal);
  let failures = 0;
  const row = async (given: (typeof lines)[number]): Promise<object> => {
    try {
      return { ...given, ...(await answer(model, given.text)) };
    } catch (error) {
      if (!(error instanceof NextwordError && isFaultOf(given.text, error))) throw error;
      failures++;
      return { ...given, error: error.message };
    }
  };
  try {
    for (let start = 0; start < lines.length; start += LINES_AT_ONCE) {
      for (const json of (await Promise.all(lines.slice(start, start + LINES_AT_ONCE).map(row))).map(
        stringifyJson,
      ))
        process.stdout.write(`${process.stdout.isTTY ? printable(json) : json}\n`);
    }
  } finally {
    model.dispose();
  }
  if (failures > 0)
    throw new Error(`${failures} of ${lines.length} lines have an error in place of their answer.`);
}
