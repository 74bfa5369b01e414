import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { MAX_RECORDING_BYTES } from "../lib/worker/recording.ts";
import {
  type Arguments,
  type Command,
  camelCase,
  definedOnly,
  type Flag,
  parseNumber,
  usageError,
} from "./command.ts";
import { startCommandEncoder } from "./command-encoder.ts";
import { LOAD_FLAGS, loadModel, SOURCE_HELP } from "./model-flags.ts";
import { Output } from "./output.ts";
import { type Plan, Recorder } from "./recorder.ts";
import { beamSearch, type Search, sampling } from "./recording-searches.ts";
import { withTimeLeft } from "./terminal.ts";

/** The elements' own defaults for `max-tokens` and `beams` are the same. */
const COUNTS = {
  depth: { initial: 40, most: 2000 },
  width: { initial: 3, most: 16 },
  words: { initial: 40, most: 100_000 },
  "max-size": { initial: 200, most: MAX_RECORDING_BYTES / 1000 },
};

/** Without one sampled text, a comparison would leave the recording at its first words. */
const DEFAULT_SEED = 1;

/** What the reader of a beam tree can reach with its Beams slider. */
const TREE = { beams: 8, depth: 6 };

/** Each sets the library's option of the same name in camel case. */
const SAMPLING_FLAGS: Record<string, Flag> = {
  temperature: { value: "T", short: "t", help: "For --seed (default: 1)" },
  "top-k": { value: "K", help: "For --seed" },
  "top-p": { value: "P", help: "For --seed" },
  "min-p": { value: "P", help: "For --seed" },
};

export const record: Command = {
  usage: "PROMPT... -o FILE.nextword [options]",
  summary: `Store a model's chances after some prompts, in a small file that stands in for it.

The room goes first to the greedy text, then to the texts of --seed, then to the beam searches from the
widest down. The command warns if those do not fit. What is left goes to searches of 6 tokens with up to
8 beams, for the beam tree's slider, and then to the likeliest other texts. These seldom all fit, so raise
--max-size if readers should be able to widen the search. A file has at most 64 MB.

${SOURCE_HELP}`,
  maxPositionals: Number.POSITIVE_INFINITY,
  flags: {
    output: { value: "FILE", short: "o", help: "The file to write. It appears only once it is whole" },
    depth: { value: "N", help: `The most tokens after a prompt (default: ${COUNTS.depth.initial})` },
    width: { value: "N", help: `Hold each beam search of up to N beams (default: ${COUNTS.width.initial})` },
    words: {
      value: "N",
      help: `Spell the N likeliest tokens, and 25 times as many after a prompt (default: ${COUNTS.words.initial})`,
    },
    "max-size": { value: "KB", help: `For each prompt (default: ${COUNTS["max-size"].initial})` },
    seed: {
      value: "N",
      repeats: true,
      help: `Hold the text that this seed draws (default: ${DEFAULT_SEED})`,
    },
    ...SAMPLING_FLAGS,
    ...LOAD_FLAGS,
  },

  async run(args: Arguments, signal: AbortSignal): Promise<void> {
    const prompts = [...new Set(args.positionals)];
    if (prompts.length === 0) throw usageError("Give one or more prompts to record.");
    const plan = { ...planOf(args), signal };
    if (plan.bytesPerPrompt * prompts.length > MAX_RECORDING_BYTES) {
      throw usageError("A recording holds at most 64 MB. Give fewer prompts, or a lower --max-size.");
    }
    const path = outputPath(args);
    mkdirSync(dirname(path), { recursive: true });
    using output = await Output.open(path, { inputs: [args.text("model")] });

    const model = await loadModel(args, signal);
    try {
      if (model.info.recording) throw usageError("--model is a recording. Name the model itself.");
      const encoder = await startCommandEncoder();
      const { file, missing, partial } = await withTimeLeft(
        args.has("quiet"),
        "Recording",
        async (onProgress) => {
          const recorder = await Recorder.create(model, encoder, { ...plan, onProgress }, prompts);
          return { file: recorder.file, ...(await recorder.record()) };
        },
      );
      if (missing.length > 0) {
        throw usageError(`--max-size is too small for even one step after ${JSON.stringify(missing[0])}.`);
      }
      const bytes = file.bytes();
      output.write(bytes);
      for (const prompt of partial) {
        console.error(
          `nextword: Only part of the searches after ${JSON.stringify(prompt)} fits. Raise --max-size, or lower --depth or --width.`,
        );
      }
      if (!args.has("quiet")) {
        console.error(
          `Wrote ${path} (${Math.ceil(bytes.length / 1000)} KB, what follows ${file.rows} texts)`,
        );
      }
    } finally {
      model.dispose();
    }
  },
};

function planOf(args: Arguments): Omit<Plan, "signal" | "onProgress"> {
  const count = (flag: keyof typeof COUNTS): number =>
    args.count(flag, COUNTS[flag].initial, COUNTS[flag].most);
  const depth = count("depth");
  const flags = Object.keys(SAMPLING_FLAGS);
  const asked = args.list("seed")?.map((text) => parseNumber("seed", text));
  const seeds = asked ?? [DEFAULT_SEED];
  const options = definedOnly(Object.fromEntries(flags.map((flag) => [camelCase(flag), args.number(flag)])));
  const samples = seeds.map((seed) => sampling({ ...options, seed }, depth));
  const searches: Search[] = [sampling({ temperature: 0 }, depth), ...(asked ? samples : [])];
  for (let beams = count("width"); beams >= 1; beams--) searches.push(beamSearch(beams, depth));
  const trees = Array.from({ length: TREE.beams }, (_, index) =>
    beamSearch(index + 1, Math.min(depth, TREE.depth)),
  );
  return {
    searches,
    extras: [...(asked ? [] : samples), ...trees],
    seeds,
    depth,
    words: count("words"),
    bytesPerPrompt: 1000 * count("max-size"),
  };
}

function outputPath(args: Arguments): string {
  const output = args.text("output");
  if (!output) throw usageError("Name the file to write, with -o FILE.nextword.");
  // The name tells load() that this is one file, and keeps a slip from overwriting the model.
  if (!/\.nextword$/i.test(output))
    throw usageError(`-o needs a name that ends in .nextword, not ${output}.`);
  return output;
}
