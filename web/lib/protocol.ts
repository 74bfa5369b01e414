/** What passes between a caller's thread, the worker and the core. Tokens travel as ids. */
import type { ChatTemplate } from "./chat/render.ts";
import type { ErrorCode } from "./errors.ts";
import type {
  Beam,
  BeamOptions,
  Completing,
  FinishReason,
  Generating,
  Inspecting,
  LoadOptions,
  ModelInfo,
  Sampling,
  Step,
  Trace,
  Usage,
} from "./types.ts";

export type Request = { id: number; method: string; args: unknown } | { id: number; abort: true };

export type Reply =
  | { id: number; result: unknown }
  | { id: number; event: unknown }
  | { id: number; error: { code?: ErrorCode | undefined; message: string } };

/** What every method of the worker gets beside its arguments. */
export interface Call<Event = never> {
  signal: AbortSignal;
  emit(event: Event): void;
}

export type Simd = ModelInfo["simd"];
export type Builds = Record<`${"single" | "threaded"}-${Simd}`, { script: string; wasm: string }>;

export type WireText = string | readonly number[];
export type WirePrompt = WireText | { text: string; literalRanges: readonly number[] };

export type CoreLoadOptions = Pick<LoadOptions, "contextLength" | "kvCapacity" | "precision"> & {
  fileSize?: number | undefined;
  memoryLimit?: number;
};
export type WireInspecting = Sampling & Inspecting;
export type WireGenerating = Omit<Generating, "signal"> & { draw?: number; forced?: ArrayLike<number> };
export type WireBeamOptions = Omit<BeamOptions, "signal" | "onStep">;
export type WireCompleting = Omit<Completing, "signal">;

export type ModelFacts = Omit<ModelInfo, "chat" | "threads" | "simd" | "cached">;

/** Token `id` spells `bytes[ends[id - 1]]` up to `bytes[ends[id]]`. */
export interface WireVocabulary {
  bytes: Uint8Array;
  ends: Int32Array;
}

export type WireChatTemplate = Omit<ChatTemplate, "nfc">;

export interface WireStep extends Omit<Step, "text" | "bytes" | "topLogprobs" | "seed"> {
  topLogprobs: { id: number; logprob: number }[];
}

export type WireTrace = Omit<Trace<{ id: number }>, "seed">;

export interface WireBeam extends Omit<Beam, "token"> {
  token: number;
}

export interface WireOutcome {
  finishReason: FinishReason;
  usage: Usage;
}

export type WireResult = WireOutcome & { steps: WireStep[] };
export type WireHypothesis = Omit<WireResult, "usage"> & { score: number };

export interface WireSuggestion {
  steps: WireStep[];
  logprob: number;
}
