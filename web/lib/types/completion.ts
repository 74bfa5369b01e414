import type { Limits } from "../types.ts";

export interface Completing extends Limits {
  /** The most suggestions to give; 3 by default. */
  count?: number;
  /** The least chance of a whole suggestion, given what was typed; 0.03 by default. */
  minProbability?: number;
}
