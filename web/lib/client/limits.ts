/** The sizes past which a call is refused, so that none exhausts the host. The public types state each. */
import { invalid } from "../errors.ts";

/** Far more than any context, and little enough to tokenize within 32-bit memory. Also of a list of token ids. */
export const MAX_TEXT_LENGTH = 2 ** 24;
export const MAX_DETOKENIZED_BYTES = 2 ** 26;
/** Of any other list or record among the options. */
export const MAX_ENTRIES = 2 ** 20;
/** Of one result's lists of likely tokens, where each is an object on the caller's heap. */
export const MAX_LISTED_TOKENS = 2 ** 21;
/** Each call that runs holds a row of logits, and is compared with all the others. A pass takes half as many. */
export const MAX_RUNNING_CALLS = 256;
/** Each classify() or extract() runs a dozen texts of its own. */
export const MAX_RUNNING_TASKS = 4;
export const MAX_BEAM_TOKENS = 2 ** 19;
export const MAX_TABLE_KEYS = 2 ** 21;
export const MAX_TABLE_KEY_LENGTH = 2 ** 14;

export function checkSize(name: string, size: number, unit: string, limit: number, advice = ""): void {
  if (size > limit) throw invalid(`${name} has ${size} ${unit}; the limit is ${limit}.${advice}`);
}

/** `option` sets the length of each list. */
export function checkListed(count: number, option: string): void {
  checkSize("The result", count, "listed tokens", MAX_LISTED_TOKENS, ` Lower ${option}.`);
}
