import type { Limits } from "./basics.ts";
import type { Scored } from "./results.ts";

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
  /**
   * Texts by the same writer, whose words and phrases are offered again, of up to 8,388,608 characters in all. An
   * array is indexed once, on first use, so pass a new one to add a text. A model keeps the last four in memory.
   */
  corpus?: readonly string[];
  /**
   * The text is source code: a suggestion may finish the line, and a model that can fill in the middle reads
   * `suffix`. `maxTokens` is then 24 by default.
   */
  code?: boolean;
}

export interface Suggestion extends Scored {
  /** The suggestion up to each place where it could end, shortest first. The last is all of it. */
  prefixes: { text: string; logprob: number }[];
}
