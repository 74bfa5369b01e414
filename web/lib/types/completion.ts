import type { Limits } from "../types.ts";

export interface Completing extends Limits {
  /** The most suggestions to give; 3 by default. */
  count?: number;
  /** The least chance of a whole suggestion, given what was typed; 0.03 by default. */
  minProbability?: number;
  /**
   * Text that the model always sees first, however long the draft grows: the mail being answered, a glossary. Past
   * 2,048 tokens, or half of the model's context length, the call rejects with "context-full".
   */
  context?: string;
  /** The text after the caret. A suggestion does not repeat its start, and joins it cleanly. */
  suffix?: string;
}
