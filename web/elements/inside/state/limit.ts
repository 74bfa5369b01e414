import { formatCount } from "../../format.ts";

/** The figures draw every token, and some pages of text are more than anyone reads that way. */
const LONGEST_TEXT = 10_000;

export function checkLength({ length }: string): void {
  if (length <= LONGEST_TEXT) return;
  throw new RangeError(
    `This text has ${formatCount(length)} characters, and the figure takes up to ${formatCount(LONGEST_TEXT)}.`,
  );
}
