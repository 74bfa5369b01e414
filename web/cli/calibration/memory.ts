// Whether a model can be calibrated in WebAssembly's memory, judged from its header.
import { totalmem } from "node:os";
import type { Layout } from "../../lib/checkpoint/convert.ts";
import { NextwordError } from "../../lib/errors.ts";

/** Of 4 GiB, or of what a smaller machine or container has. The rest is lost between blocks. */
const MAX_BYTES =
  0.8 * Math.min(2 ** 32, totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
const SURVEY_TOKENS = 3072;

export function checkFits({ tensors }: Layout, tokens: number): void {
  const shapeOf = (name: string): readonly number[] =>
    tensors.find((tensor) => tensor.name === name)?.shape ?? [];
  const [vocabulary = 0, width = 0] = shapeOf("token_embd.weight");
  const [hidden = 0] = shapeOf("blk.0.ffn_up.weight");
  const layers = tensors.filter(({ name }) => name.endsWith(".ffn_up.weight")).length;
  const weights = tensors.reduce((sum, { shape }) => sum + shape.reduce((a, b) => a * b), 0);

  // In floats: the peaks of src/calibration's steps. The first writes the text with an 8-bit copy.
  const metrics = layers * 4 * width ** 2;
  const streams = layers * width * SURVEY_TOKENS;
  const layer = 4 * hidden ** 2 + 8 * hidden * width;
  const peaks = [
    0.3 * weights,
    streams + 3 * vocabulary * width,
    Math.max(streams, metrics) + layer + SURVEY_TOKENS * (18 * width + 7 * hidden),
    metrics + layer + tokens * (9 * width + 3 * hidden),
  ];
  const bytes = 4 * Math.max(...peaks);
  if (bytes <= MAX_BYTES) return;
  const gigabytes = (count: number): string => `${(count / 1e9).toFixed(1)} GB`;
  throw new NextwordError(
    "out-of-memory",
    `This model is too large to calibrate: it would take ${gigabytes(bytes)} of memory, and the limit is ${gigabytes(MAX_BYTES)}.`,
  );
}
