// Tidies text as people save it, so that the way a file was saved does not change a study.
import { nfc } from "../shared/nfc.ts";

/** A terminal's colour codes, other control characters but tabs, byte order marks and soft breaks. */
const INVISIBLE = /\p{Cc}\[[\d;]*m|[^\P{Cc}\t]|[\ufeff\u00ad\u200b]/gu;
/** Lines longer than this are whole paragraphs. */
const WIDEST_WRAP = 132;
/** A wrapped line fills at least this share of the usual width. A shorter one ends its paragraph. */
const FULL_LINE = 0.7;

/** Gives paragraphs of single-spaced words, with a blank line between them. Hard-wrapped lines are joined. */
export function cleanProse(text: string): string {
  const lines = nfc(withoutGutenbergNotices(text))
    .split(/\r*\n|[\r\f\v\u0085\u2028\u2029]/)
    .map((line) => line.replace(INVISIBLE, "").trimEnd());
  const lengths = lines.map((line) => line.length).filter((length) => length > 0);
  const width = lengths.sort((a, b) => a - b)[Math.floor(lengths.length * 0.9)] ?? 0;

  let prose = "";
  for (const [i, line] of lines.entries()) {
    if (line !== "")
      prose += jointBetween(lines[i - 1] ?? "", line, width) + line.trim().replace(/\s{2,}|[^\S ]/g, " ");
  }
  return prose.trimStart();
}

function jointBetween(previous: string, line: string, width: number): string {
  const indent = (text: string): number => text.search(/\S/);
  const wasFull =
    previous.length >= FULL_LINE * width && width <= WIDEST_WRAP && indent(line) <= indent(previous);
  const goesOn = /^\s*\p{Ll}/u.test(line);
  if (previous === "" || !(wasFull || goesOn)) return "\n\n";
  // Lines also break after a hyphen, and anywhere in scripts that have no spaces.
  return /(\p{L}-|[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}，])$/u.test(previous) ? "" : " ";
}

/** Project Gutenberg wraps each book in pages of licence. A file may hold several books, one after another. */
export function withoutGutenbergNotices(text: string): string {
  const [before = "", ...books] = text.split(/^\ufeff?\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG.*$/m);
  return (books.length > 0 ? books : [before])
    .map((book) => book.split(/^\*\*\* ?END OF TH(?:E|IS) PROJECT GUTENBERG/m)[0])
    .join("\n\n");
}
