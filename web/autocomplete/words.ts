/** Where words end, also in scripts that put no spaces between them. */

const LETTER = /[\p{L}\p{N}]/u;
/** This many characters on each side of the caret settle whether a word ends there. */
const NEARBY = 24;

function segmentsOf(text: string): Intl.Segments {
  return new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
}

/** With the spaces and punctuation before it. */
export function firstWord(text: string): string {
  for (const { segment, index } of segmentsOf(text)) {
    if (LETTER.test(segment)) return text.slice(0, index + segment.length);
  }
  return text;
}

/** False inside a word and just in front of one, where an insertion would run into its letters. */
export function canContinue(before: string, after: string): boolean {
  const start = before.slice(-NEARBY);
  const next = segmentsOf(start + after.slice(0, NEARBY)).containing(start.length);
  if (!next || !LETTER.test(next.segment)) return true;
  return next.index === start.length && /[\p{L}\p{M}]$/u.test(start);
}
