// How `convert` and `site` make a model's file: calibrated where its type and the model allow, and else plainly.
import type { ConversionType } from "../lib/checkpoint/convert.ts";
import { NextwordError } from "../lib/errors.ts";
import type { ResolvedSource } from "../lib/sources/resolve.ts";
import { type Calibration, calibrate } from "./calibration/calibrate.ts";
import type { Arguments } from "./command.ts";
import type { StagedGguf } from "./staged-gguf.ts";
import { printable } from "./terminal.ts";

export interface Writing {
  type: ConversionType | undefined;
  calibration: Calibration | undefined;
  /** For temporary files. */
  folder: string;
  args: Arguments;
  signal: AbortSignal;
}

/** Resolves to whether the model was calibrated. */
export async function writeModel(
  source: ResolvedSource,
  { type, calibration, folder, args, signal }: Writing,
  staged: StagedGguf,
): Promise<boolean> {
  let obstacle: NextwordError | undefined;
  if (calibration) {
    try {
      await calibrate(source, { ...calibration, folder, args, signal }, staged);
      return true;
    } catch (error) {
      if (calibration.requiredBy || !isObstacle(error)) throw error;
      obstacle = error;
    }
  }
  await staged.fill(source, type, args, signal);
  // Said only now, since the model may not convert at all. A GGUF file has no layout, and was copied as it is.
  if (obstacle && staged.layout) {
    console.error(`nextword: The weights were rounded plainly. ${printable(obstacle.message)}`);
  }
  return false;
}

function isObstacle(error: unknown): error is NextwordError {
  return error instanceof NextwordError && ["unsupported", "out-of-memory"].includes(error.code);
}
