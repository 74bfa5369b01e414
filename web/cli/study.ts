import type { Model } from "../lib/index.ts";
import {
  coverageTable,
  metricsTable,
  reportHtml,
  study as runStudy,
  type Setting,
  type Study,
  type StudyOptions,
} from "../study/index.ts";
import { notesOn, unfinishedRows } from "../study/notes.ts";
import { type Arguments, type Command, camelCase, definedOnly, parseNumber, usageError } from "./command.ts";
import { LOAD_FLAGS, loadModel, SOURCE_HELP } from "./model-flags.ts";
import { Output } from "./output.ts";
import { readTextFile } from "./read-text.ts";
import { StudyFile } from "./study-file.ts";
import { aligned, printable, withStatus } from "./terminal.ts";

const NAMED_SETTINGS = new Map<string, Setting>([
  ["greedy", { temperature: 0 }],
  ["pure", {}],
]);

export const study: Command = {
  usage: "FILE [options]",
  summary: `Compare decoding settings on your own text.

It takes prompts from FILE (- is stdin), continues each with every setting, and measures the results
beside the text's own continuations. If it is interrupted, the same command goes on from there.
It saves its progress to --output, or else to studies/ in the model cache.

A SETTING is greedy, pure, num-beams=8, options of "nextword generate" as in top-k=40,temperature=0.7,
or the library's options as JSON. The default is greedy, 4 beams, pure, temperature 0.7, top-k 40
and top-p 0.95.

${SOURCE_HELP}`,
  maxPositionals: 1,
  flags: {
    setting: { value: "SETTING", short: "s", repeats: true, help: "A way to decode" },
    samples: { value: "N", help: "How many prompts (default: as many as fit, up to 50)" },
    "prompt-tokens": { value: "N", help: "The length of a prompt (default: 32)" },
    "max-tokens": { value: "N", short: "n", help: "The length of a continuation (default: 200)" },
    seed: { value: "N", help: "The first prompt's seed (default: 0)" },
    coverage: { value: "C", help: "Also calibrate conformal top-p for this coverage, such as 0.9" },
    output: { value: "FILE", short: "o", help: "Keep the study as JSON; later runs may add settings to it" },
    html: { value: "FILE", help: "Write a report with plots and samples" },
    json: { help: "Print the study as JSON instead of the table" },
    ...LOAD_FLAGS,
  },

  async run(args: Arguments, signal: AbortSignal): Promise<void> {
    const options = studyOptions(args);
    const text = await readText(args, signal);
    using saved = await openOutput(args, "output");
    using report = await openOutput(args, "html");
    if (saved && saved.path === report?.path)
      throw usageError("--output and --html must be different files.");
    const model = await loadModel(args, signal);
    try {
      using file = await StudyFile.open(saved, [model.info.fingerprint, text, options]);
      const result = await runAndSave(model, text, { ...options, signal }, file, args.has("quiet"));
      process.stdout.write(args.has("json") ? `${JSON.stringify(result)}\n` : summary(result));
      report?.write(reportHtml(result));
      file.finish();
    } finally {
      model.dispose();
    }
  },
};

function studyOptions(args: Arguments): StudyOptions {
  return definedOnly({
    settings: args.list("setting")?.map(parseSetting),
    samples: args.number("samples"),
    promptTokens: args.number("prompt-tokens"),
    maxTokens: args.number("max-tokens"),
    seed: args.number("seed"),
    coverage: args.number("coverage"),
  });
}

function parseSetting(text: string): Setting {
  if (text.trimStart().startsWith("{")) {
    try {
      return JSON.parse(text);
    } catch (error) {
      throw usageError(`--setting ${text} is not valid JSON: ${(error as Error).message}`);
    }
  }
  const parts = text.split(",").map((part): Setting => {
    const [, option, value] = /^\s*([\w-]+)\s*=(.*)$/.exec(part) ?? [];
    const setting = option
      ? { [camelCase(option)]: parseNumber(`setting ${option}`, value ?? "") }
      : NAMED_SETTINGS.get(part.trim());
    if (!setting) throw usageError(`--setting needs greedy, pure or OPTION=NUMBER, not "${part}".`);
    return setting;
  });
  return Object.assign({}, ...parts);
}

async function readText(args: Arguments, signal: AbortSignal): Promise<string> {
  const [path] = args.positionals;
  if (path === undefined) throw usageError("Name a text file to take prompts from.");
  return readTextFile(path, signal);
}

async function openOutput(args: Arguments, flag: string): Promise<Output | undefined> {
  const path = args.text(flag);
  const inputs = [...args.positionals, args.text("model")];
  return path === undefined ? undefined : Output.open(path, { inputs });
}

async function runAndSave(
  model: Model,
  text: string,
  options: StudyOptions,
  file: StudyFile,
  quiet: boolean,
): Promise<Study> {
  const resume = await file.read();
  return withStatus(quiet, (show) => {
    const label = resume === undefined ? "Studying" : "Resuming";
    show({
      label,
      detail: options.coverage === undefined ? "the text" : "the text, and calibrating",
      step: "start",
    });
    return runStudy(model, text, {
      ...options,
      resume,
      onProgress({ share, study: soFar }): void {
        file.write(soFar);
        const row = unfinishedRows(soFar)[0]?.name ?? "done";
        const detail = `${Math.floor(100 * share)}%, ${printable(row)}`;
        show({ label, share, detail, step: `${row} ${Math.floor(10 * share)}` });
      },
    });
  });
}

function summary(result: Study): string {
  const { prompts, promptTokens, maxTokens, calibration } = result;
  const sections = [
    `${prompts.length} prompts of ${promptTokens} tokens, continued for up to ${maxTokens}. In brackets: 95% intervals.`,
    aligned(metricsTable(result)),
    ...notesOn(result),
    ...(calibration
      ? ["How often the nucleus holds the next token of held-out text:", aligned(coverageTable(calibration))]
      : []),
  ];
  return printable(`${sections.join("\n\n")}\n`);
}
