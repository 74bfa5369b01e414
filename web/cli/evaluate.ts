import { mkdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ConversionType } from "../lib/checkpoint/convert.ts";
import { load } from "../lib/index.ts";
import { resolveSource } from "../lib/sources/resolve.ts";
import { writeOwnText } from "./calibration/own-text.ts";
import { PASSAGE_TOKENS, passagesOf, passageTokens } from "./calibration/passages.ts";
import type { Comparison } from "./calibration/protocol.ts";
import { runJob, threadsOf } from "./calibration/run-job.ts";
import { type Arguments, type Command, usageError } from "./command.ts";
import { FETCH_FLAGS, hubOptions, SOURCE_HELP, sourceOf } from "./model-flags.ts";
import { readTextFile } from "./read-text.ts";
import { StagedGguf, splitName } from "./staged-gguf.ts";
import { removeAbandoned, stagingPath } from "./staging.ts";
import { aligned, megabytes, printable, withTimeLeft } from "./terminal.ts";

const DEFAULT_PASSAGES = 16;
const MAX_PASSAGES = 1024;
/** Calibration's seeds end far below this. */
const FIRST_SEED = 1_000_000;
/** The share of the time that writing the text takes. */
const WRITING_SHARE = 0.45;

interface Copy {
  name: string;
  paths: string[];
  bytes: number;
}

interface Evaluation {
  models: Copy[];
  reference: Copy;
  text: string | undefined;
  count: number;
  threads: number;
  signal: AbortSignal;
}

interface Row {
  name: string;
  bytes: number;
  perplexity: number;
}

/** What --json prints. */
interface Figures {
  version: 1;
  predictions: number;
  source: Row;
  models: (Row & Pick<Comparison, "divergence" | "divergenceError" | "agreement">)[];
}

export const evaluate: Command = {
  usage: "MODEL --against SOURCE [TEXT] [options]",
  summary: `Measure how close a quantized model stays to its source.

MODEL is a SOURCE too. TEXT is a file, or - for stdin. Without it, the source writes a text,
which flatters a calibrated file, since calibration uses such a text too.

Mean KL is the Kullback-Leibler divergence from the source's probabilities to the model's, in nats, with
its standard error between passages. Top-1 agreement is how often both have the same likeliest token.
Perplexity is that of the text itself. It can fall by luck, so trust the other two more.

${SOURCE_HELP}`,
  maxPositionals: 2,
  flags: {
    against: { value: "SOURCE", help: "The checkpoint or file to compare with. It runs in float32" },
    and: { value: "MODEL", repeats: true, help: "Another model to measure on the same text" },
    passages: {
      value: "N",
      help: `How many passages of ${PASSAGE_TOKENS} tokens to take from all over the text (default: ${DEFAULT_PASSAGES})`,
    },
    json: { help: "Print the figures as JSON" },
    threads: { value: "N", help: "Default: the number of cores, up to 8" },
    ...FETCH_FLAGS,
  },

  async run(args: Arguments, signal: AbortSignal): Promise<void> {
    const [name, textFile] = args.positionals;
    const against = args.text("against");
    if (!name) throw usageError("Name the model to evaluate.");
    if (!against) throw usageError("Name the model that it was made from, with --against SOURCE.");
    const count = args.count("passages", DEFAULT_PASSAGES, MAX_PASSAGES);
    const threads = threadsOf(args);
    const text = textFile === undefined ? undefined : await readTextFile(textFile, signal);

    removeAbandoned(tmpdir());
    const folder = stagingPath(tmpdir());
    mkdirSync(folder, { mode: 0o700 });
    try {
      const models: Copy[] = [];
      for (const each of [name, ...(args.list("and") ?? [])])
        models.push(await copyOf(each, undefined, join(folder, `model${models.length}`), args, signal));
      const reference = await copyOf(against, "stored", join(folder, "reference"), args, signal);
      const comparisons = await withTimeLeft(args.has("quiet"), "Evaluating", (onShare) =>
        compare({ models, reference, text, count, threads, signal }, onShare),
      );
      const figures = figuresOf(models, reference, comparisons);
      process.stdout.write(args.has("json") ? `${JSON.stringify(figures)}\n` : describe(figures));
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  },
};

/** Any source as GGUF files on disk, whose names start with `stem`. */
async function copyOf(
  name: string,
  type: ConversionType | undefined,
  stem: string,
  args: Arguments,
  signal: AbortSignal,
): Promise<Copy> {
  const staged = new StagedGguf(join(stem, ".."));
  try {
    await staged.fill(resolveSource(sourceOf(name), hubOptions(args)), type, args, signal);
    const paths = staged.parts.flat().map((path, index, all) => {
      const named = all.length > 1 ? splitName(stem, index, all.length) : `${stem}.gguf`;
      renameSync(path, named);
      return named;
    });
    return { name, paths, bytes: staged.bytes };
  } finally {
    staged.discard();
  }
}

async function compare(evaluation: Evaluation, onShare: (share: number) => void): Promise<Comparison[]> {
  const before = evaluation.text === undefined ? WRITING_SHARE : 0;
  const passages = await gatherPassages(evaluation, (share) => onShare(before * share));
  return compareOn(passages, evaluation, (share) => onShare(before + (1 - before) * share));
}

async function compareOn(
  passages: number[][],
  { models, reference, threads, signal }: Evaluation,
  onShare?: (share: number) => void,
): Promise<Comparison[]> {
  const job = { models, reference: reference.paths, passages, threads };
  for await (const report of runJob({ task: "compare", ...job }, signal)) {
    if (report.kind === "share") onShare?.(report.share);
    if (report.kind === "comparisons") return report.comparisons;
  }
  throw new Error("The comparison ended with no result.");
}

async function gatherPassages(evaluation: Evaluation, onShare: (share: number) => void): Promise<number[][]> {
  const { reference, text, count, threads, signal } = evaluation;
  const source = await load(reference.paths[0] as string, { threads, signal });
  try {
    if (source.info.recording) throw usageError("--against needs a model, not a recording.");
    if (text === undefined) {
      // Writing takes minutes. Two tokens show first whether the models load and can be compared.
      await compareOn([[0, 0]], evaluation);
      const writing = { passages: count, tokens: passageTokens(source), firstSeed: FIRST_SEED };
      return await writeOwnText(source, { ...writing, signal, onShare });
    }
    const passages = await passagesOf(source, text, count);
    if (passages.length === 0) throw usageError("The text needs at least two tokens.");
    return passages;
  } finally {
    source.dispose();
  }
}

function figuresOf(models: Copy[], reference: Copy, comparisons: Comparison[]): Figures {
  const { predictions, referencePerplexity } = comparisons[0] as Comparison;
  return {
    version: 1,
    predictions,
    source: { name: reference.name, bytes: reference.bytes, perplexity: referencePerplexity },
    models: comparisons.map(({ divergence, divergenceError, agreement, perplexity }, index) => {
      const { name, bytes } = models[index] as Copy;
      return { name, bytes, divergence, divergenceError, agreement, perplexity };
    }),
  };
}

function describe({ predictions, source, models }: Figures): string {
  const rows = [
    ["Model", "Size", "Mean KL", "Top-1 agreement", "Perplexity"],
    [source.name, megabytes(source.bytes), "", "", source.perplexity.toFixed(2)],
    ...models.map(({ name, bytes, divergence, divergenceError, agreement, perplexity }) => [
      name,
      megabytes(bytes),
      divergence.toFixed(4) + (divergenceError > 0 ? ` ± ${divergenceError.toFixed(4)}` : ""),
      `${(100 * agreement).toFixed(1)}%`,
      perplexity.toFixed(2),
    ]),
  ];
  return printable(`${aligned(rows)}\n\nOver ${predictions} predicted tokens.\n`);
}
