/** What is posted to a worker, and back. */
import type { NextwordError } from "../errors.ts";

/** The logits as the caller's `processLogits` left them, and how long it took. */
export interface Processed {
  logits: Float32Array;
  milliseconds: number;
}

export type Request =
  | { id: number; method: string; args: unknown; processes?: boolean }
  | ({ id: number } & Processed)
  | { id: number; abort: true }
  | { unread: Int32Array };

export type Reply =
  | { id: number; result: unknown }
  | { id: number; event: unknown }
  /** For the caller's `processLogits`. The call waits until they come back. */
  | { id: number; logits: Float32Array; tokens: ArrayLike<number> }
  | { id: number; error: Partial<Pick<NextwordError, "code" | "details">> & { message: string } };

/** A worker's last message: it can answer no call any more. */
export interface Stopped {
  stopped: Pick<NextwordError, "code" | "message">;
}
