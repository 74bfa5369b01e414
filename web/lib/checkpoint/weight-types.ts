/** One of ggml's tensor types. */
export interface WeightType {
  readonly id: number;
  /** GGUF's general.file_type for a file that is mostly of this type. */
  readonly fileType: number;
  readonly blockValues: number;
  readonly blockBytes: number;
}

export const WEIGHT_TYPES = {
  f32: { id: 0, fileType: 0, blockValues: 1, blockBytes: 4 },
  f16: { id: 1, fileType: 1, blockValues: 1, blockBytes: 2 },
  bf16: { id: 30, fileType: 32, blockValues: 1, blockBytes: 2 },
  q4_0: { id: 2, fileType: 2, blockValues: 32, blockBytes: 18 },
  q5_0: { id: 6, fileType: 8, blockValues: 32, blockBytes: 22 },
  q8_0: { id: 8, fileType: 7, blockValues: 32, blockBytes: 34 },
} as const satisfies Record<string, WeightType>;

/**
 * How matrices are stored. "stored" keeps the type that each has in the checkpoint. "starter" is q8_0 with the
 * embedding and head at q5_0, which only some models bear: see docs/models.md.
 */
export type ConversionType = "q4_0" | "q5_0" | "q8_0" | "f16" | "f32" | "starter" | "stored";

/** docs/models.md gives the measurements behind this choice. */
export const DEFAULT_QUANTIZATION = "q8_0";

export function byteLengthOf(type: WeightType, shape: readonly number[]): number {
  return (shape.reduce((product, extent) => product * extent, 1) / type.blockValues) * type.blockBytes;
}
