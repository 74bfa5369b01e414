// From a checkpoint to a small GGUF file that stays close to it.
import { totalmem } from "node:os";
import type { Layout } from "../../lib/checkpoint/convert.ts";
import { startEncoder } from "../../lib/checkpoint/encoder.ts";
import { type TensorInfo, writeHeader } from "../../lib/checkpoint/gguf-writer.ts";
import { WEIGHT_TYPES, type WeightType } from "../../lib/checkpoint/weight-types.ts";
import { NextwordError } from "../../lib/errors.ts";
import { load, loadTokenizer } from "../../lib/index.ts";
import type { ResolvedSource } from "../../lib/sources/resolve.ts";
import type { ModelSink } from "../../lib/sources/stream-model.ts";
import { unwrap } from "../../lib/worker/unwrap.ts";
import { type Arguments, type Flag, usageError } from "../command.ts";
import { type CommandEncoder, startCommandEncoder } from "../command-encoder.ts";
import { hubOptions } from "../model-flags.ts";
import { readTextFile } from "../read-text.ts";
import { StagedGguf } from "../staged-gguf.ts";
import { withTimeLeft } from "../terminal.ts";
import { writeOwnText } from "./own-text.ts";
import { countTokensFor, PASSAGE_TOKENS, passagesOf, passageTokens } from "./passages.ts";
import type { Matrix } from "./protocol.ts";
import { type Replacement, rewrite, type StoredModel } from "./rewrite.ts";
import { runJob, threadsOf } from "./run-job.ts";

/** Plain Q4_0 takes 4.5. A quarter more buys 5 bits for the matrices that matter most. */
const BITS_PER_WEIGHT = { q4_0: 4.75, q5_0: 5.5 };
const PASSAGES = 48;
/** The model writes fewer, since writing takes time too. */
const OWN_PASSAGES = 32;
/** With less, the weights would fit the text's accidents. */
const MIN_TOKENS = 4096;
/** The share of the time that writing the text takes. */
const WRITING_SHARE = 0.17;
const WHY_WAIT =
  "Calibrating takes minutes, for a smaller file that is closer to the checkpoint. --no-calibrate skips it.";

export const CALIBRATION_FLAGS: Record<string, Flag> = {
  "no-calibrate": { help: "Round q4_0 or q5_0 plainly: quick, but larger and further from the checkpoint" },
  calibrate: { help: "Fail if the model cannot be calibrated, rather than round it plainly" },
  "calibration-text": { value: "FILE", help: "Calibrate on this text (default: the model writes its own)" },
  threads: { value: "N", help: "For calibrating. Default: the number of cores, up to 8" },
};

export interface Calibration {
  type: keyof typeof BITS_PER_WEIGHT;
  text: string | undefined;
  threads: number;
  /** The flag that asked for it, which plain rounding would not satisfy. */
  requiredBy: string | undefined;
}

/** Checks the flags, and reads the text. Undefined if the model is to be rounded plainly. */
export async function calibrationOf(
  args: Arguments,
  source: string,
  type: string | undefined,
  signal: AbortSignal,
): Promise<Calibration | undefined> {
  const requiredBy = ["calibration-text", "calibrate"].find((flag) => args.has(flag));
  if (args.has("no-calibrate") || (type !== "q4_0" && type !== "q5_0")) {
    if (!requiredBy) return undefined;
    throw usageError(`--${requiredBy} needs --type q4_0 or --type q5_0, without --no-calibrate.`);
  }
  const threads = threadsOf(args);
  const path = args.text("calibration-text");
  if (path === undefined) return { type, text: undefined, threads, requiredBy };

  const text = await readTextFile(path, signal);
  // The tokenizer alone, so that no weights are fetched in vain.
  const tokenizer = await loadTokenizer(source, { ...hubOptions(args), cache: false, signal });
  const count = await countTokensFor(tokenizer, text, PASSAGES).finally(() => tokenizer.dispose());
  if (count >= MIN_TOKENS) return { type, text, threads, requiredBy };
  throw usageError(
    `${path} has ${count} tokens, and calibration needs ${MIN_TOKENS}. Give it more text, or leave out --calibration-text.`,
  );
}

export interface Calibrating extends Calibration {
  /** For temporary files. */
  folder: string;
  args: Arguments;
  signal: AbortSignal;
}

export async function calibrate(
  source: ResolvedSource,
  calibrating: Calibrating,
  sink: ModelSink,
): Promise<void> {
  const { type, text, threads, folder, args, signal } = calibrating;
  const encoder = await startCommandEncoder();
  const staged = new StagedGguf(folder);
  try {
    await staged.fill(source, "stored", args, signal, (layout) => checkLayout(layout, encoder));
    const stored = { path: staged.parts.flat()[0] as string, layout: staged.layout as Layout };
    const matrices = new Map<string, Matrix>();
    if (!args.has("quiet") && !calibrating.requiredBy) console.error(WHY_WAIT);
    await withTimeLeft(args.has("quiet"), "Calibrating", async (onShare) => {
      const before = text ? 0 : WRITING_SHARE;
      const passages = await gatherPassages(stored, calibrating, (share) => onShare(before * share));
      const job = { source: stored.path, bitsPerWeight: BITS_PER_WEIGHT[type], passages, threads };
      for await (const report of runJob({ task: "calibrate", ...job }, signal)) {
        if (report.kind === "share") onShare(before + (1 - before) * report.share);
        if (report.kind === "matrix") matrices.set(report.name, report.matrix);
      }
    });
    const replace = ({ name }: TensorInfo): Replacement | undefined => {
      const matrix = matrices.get(name);
      return matrix && { type: typeWithId(matrix.typeId), bytes: async () => matrix.bytes };
    };
    await rewrite(stored, { type: WEIGHT_TYPES[type], replace, signal }, sink);
  } finally {
    staged.discard();
  }
}

function checkLayout(layout: Layout | undefined, encoder: CommandEncoder): void {
  if (!layout)
    throw new NextwordError("unsupported", "Calibrating needs a checkpoint, and this is a GGUF file.");
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const header = writeHeader(layout.metadata, layout.tensors);
  unwrap(encoder.checkCalibration(header, PASSAGES, PASSAGE_TOKENS, memory));
}

function typeWithId(id: number): WeightType {
  return Object.values(WEIGHT_TYPES).find((type) => type.id === id) as WeightType;
}

async function gatherPassages(
  stored: StoredModel,
  { text, threads, folder, signal }: Calibrating,
  onShare: (share: number) => void,
): Promise<number[][]> {
  const copy = new StagedGguf(folder);
  try {
    await writeEightBitCopy(stored, copy, signal);
    const model = await load(copy.parts.flat()[0] as string, { threads, kvCapacity: 8192, signal });
    try {
      if (text) return everyFourthFirst(await passagesOf(model, text, PASSAGES));
      const tokens = passageTokens(model);
      return await writeOwnText(model, { passages: OWN_PASSAGES, tokens, firstSeed: 1, signal, onShare });
    } finally {
      model.dispose();
    }
  } finally {
    copy.discard();
  }
}

/** The survey reads the first quarter of the passages, and should see all parts of a user's text. */
function everyFourthFirst(passages: number[][]): number[][] {
  return [0, 1, 2, 3].flatMap((turn) => passages.filter((_, index) => index % 4 === turn));
}

/** It writes twice as fast as the stored weights would, in half their memory or less. */
async function writeEightBitCopy(stored: StoredModel, sink: ModelSink, signal: AbortSignal): Promise<void> {
  const { quantize } = await startEncoder();
  const type = WEIGHT_TYPES.q8_0;
  const replace = ({ shape: [, columns], typeId }: TensorInfo): Replacement | undefined =>
    columns && columns % type.blockValues === 0
      ? { type, bytes: async (readStored) => unwrap(quantize(await readStored(), typeId, type.id)) }
      : undefined;
  await rewrite(stored, { type, replace, signal }, sink);
}
