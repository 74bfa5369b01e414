import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { DEFAULT_QUANTIZATION } from "../lib/checkpoint/weight-types.ts";
import { load } from "../lib/index.ts";
import { Fetching } from "../lib/sources/fetching.ts";
import { locateModel } from "../lib/sources/locate.ts";
import { resolveSource } from "../lib/sources/resolve.ts";
import { CALIBRATION_FLAGS, calibrationOf } from "./calibration/calibrate.ts";
import { type Arguments, type Command, usageError } from "./command.ts";
import { FETCH_FLAGS, hubOptions, QUANTIZATIONS, SOURCE_HELP, sourceOf } from "./model-flags.ts";
import { Output } from "./output.ts";
import { StagedGguf, streamOptions } from "./staged-gguf.ts";
import { megabytes } from "./terminal.ts";
import { writeModel } from "./write-model.ts";

const TYPES = [...QUANTIZATIONS, "f16", "f32", "starter"] as const;

export const convert: Command = {
  usage: "SOURCE -o FILE [options]",
  summary: `Write a Hugging Face checkpoint as a GGUF file.

q4_0 and q5_0 are calibrated, which takes minutes, and room beside FILE for one and a half copies of the
checkpoint. They get 4.75 and 5.5 bits a weight, and the bytes are the same for any number of threads.
A text for --calibration-text needs 4,096 tokens, and 12,288 are taken from all over it. It may spell out
control tokens.

llama.cpp runs the file too, with two exceptions: a Gemma whose query_pre_attn_scalar is not that of the
published models, and a GPT-NeoX whose head is tied to its embedding.

${SOURCE_HELP}`,
  maxPositionals: 1,
  flags: {
    output: { value: "FILE", short: "o", help: "The file to write. It appears only once it is whole" },
    type: { value: "TYPE", short: "t", help: `${TYPES.join(", ")} (default: ${DEFAULT_QUANTIZATION})` },
    ...CALIBRATION_FLAGS,
    ...FETCH_FLAGS,
  },

  async run(args: Arguments, signal: AbortSignal): Promise<void> {
    const [name] = args.positionals;
    const path = args.text("output");
    const type = args.choice("type", TYPES) ?? DEFAULT_QUANTIZATION;
    if (!name) throw usageError("Name the checkpoint to convert.");
    if (!path) throw usageError("Name the file to write, with -o FILE.");
    if (/\.(safetensors|json)$/i.test(path)) {
      throw usageError(`-o names the GGUF file to write, and ${path} is the name of a checkpoint's file.`);
    }

    const source = resolveSource(sourceOf(name), hubOptions(args));
    const { place, http } = new Fetching(source, streamOptions(args, signal));
    if (Array.isArray(await locateModel(place).finally(() => http.close()))) {
      throw usageError(`${name} is not a checkpoint folder. A GGUF file needs no conversion.`);
    }
    const calibration = await calibrationOf(args, sourceOf(name), type, signal);

    mkdirSync(dirname(path), { recursive: true });
    using output = await Output.open(path, { inputs: [args.text("calibration-text")], isGguf: true });
    const folder = dirname(output.path);
    const staged = new StagedGguf(folder);
    try {
      const isCalibrated = await writeModel(source, { type, calibration, folder, args, signal }, staged);
      const file = staged.parts.flat()[0] as string;
      (await load(file, { threads: 1, signal })).dispose();
      output.adopt(file);
      output.commit();
      const kind = isCalibrated ? `calibrated ${type}` : type;
      if (!args.has("quiet")) console.error(`Wrote ${path} (${kind}, ${megabytes(staged.bytes)})`);
    } finally {
      staged.discard();
    }
  },
};
