import type { Limits } from "./basics.ts";
import type { Scored } from "./results.ts";

/**
 * The model sees at most the text's last 384 tokens, or 3/8 of its context length. In English it sees about
 * 320 at least. Pass all of the text before the caret all the same: the window is counted from the text's
 * start, so with `text.slice(-2000)` the model would read it afresh on every key. Words are also recalled
 * from the context, and from the text's last 64 KB.
 *
 * The same arguments give the same suggestions, whatever is cached, and with or without a byte order mark or
 * CRLF. An abort keeps what has been read.
 */
export interface Completing extends Limits {
  /**
   * The most suggestions to give; 3 by default, and at most 32. One is the quickest. A suggestion of a single
   * byte comes last, since it is as quickly typed as accepted.
   */
  count?: number;
  /**
   * The least probability of a whole suggestion, given what was typed; 0.03 by default. `logprob` is its log.
   */
  minProbability?: number;
  /**
   * Text that the model always sees first, however long the draft grows, such as the mail being answered or a
   * glossary. Past 2,048 tokens, or half of the model's context length, the call rejects with "context-full".
   * It may have 64 KB. A new context is read once, like any prompt. To have that done before the first key,
   * call `complete("", { context })`.
   */
  context?: string;
  /**
   * The text after the caret. A suggestion does not repeat its start, and joins it cleanly. In prose the
   * model does not read it, and its first words only decide where a suggestion ends.
   */
  suffix?: string;
  /**
   * Texts by the same writer, whose words and phrases are offered again, of up to 2^23 (8.4 million)
   * characters in all. An array is indexed when it is first used, which takes some tenths of a second for
   * each megabyte, so pass a new one to add a text. A model keeps the last four in memory, and stores none.
   */
  corpus?: readonly string[];
  /**
   * The text is source code. A suggestion then goes on to the end of the line, and is cut where it meets what
   * follows the caret. If a limit stops it sooner, it ends after a whole expression. `maxTokens` is 24 by
   * default.
   *
   * A model that can fill in the middle, as Granite 4.0 can, also reads up to 384 tokens or 2,048 characters
   * of `suffix`. It reads that again on each new line, and whenever it changes.
   */
  code?: boolean;
}

export interface Suggestion extends Scored {
  /** The suggestion up to each place where it could end, shortest first. The last is all of it. */
  prefixes: { text: string; logprob: number }[];
}
