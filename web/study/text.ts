// Reads text as people save it, so that the way a file was saved does not change a study.
import { invalid } from "./checks.ts";

const OTHER_FORMATS: Record<string, string> = {
  "%PDF-": "a PDF",
  "{\\rtf": "an RTF file",
  "PK\x03\x04": "a Word document or another ZIP archive",
};

/** A terminal's colour codes, other control characters but tabs, byte order marks and soft breaks. */
const INVISIBLE = /\p{Cc}\[[\d;]*m|[^\P{Cc}\t]|[\ufeff\u00ad\u200b]/gu;
/** Lines longer than this are whole paragraphs. */
const WIDEST_WRAP = 132;
/** A wrapped line fills at least this share of the usual width. A shorter one ends its paragraph. */
const FULL_LINE = 0.7;

/** Decodes UTF-8, UTF-16 or, failing those, Windows-1252, with or without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const start = String.fromCharCode(...bytes.subarray(0, 8));
  for (const [signature, format] of Object.entries(OTHER_FORMATS)) {
    if (start.startsWith(signature)) throw invalid(`This is ${format}. Save it as plain text.`);
  }
  const encoding = encodingOf(bytes);
  const text = decodeAs(encoding, bytes);
  // Binary files are full of zeros. Other legacy encodings, read as Windows-1252, are mostly accents.
  const isForeign = encoding === "windows-1252" && shareOf(/\P{ASCII}/gu, text) > 1 / 3;
  if (isForeign || shareOf(/\0/g, text) > 1 / 50) {
    throw invalid("This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.");
  }
  return text;
}

function shareOf(characters: RegExp, text: string): number {
  return 1 - text.replace(characters, "").length / text.length;
}

function decodeAs(encoding: string, bytes: Uint8Array): string {
  // Unless it is streaming, Node 20 decodes Windows-1252 as Latin-1, which has no curly quotes.
  return new TextDecoder(encoding).decode(bytes, { stream: true });
}

function encodingOf(bytes: Uint8Array): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  // In UTF-16, the same byte of each space is zero, which a stray zero in another file cannot match.
  const start = bytes.subarray(0, 4096);
  const lean = start.reduce((total, byte, i) => (byte === 0 ? total + (i % 2 === 1 ? 1 : -1) : total), 0);
  if (Math.abs(lean) > Math.max(2, start.length / 50)) return lean > 0 ? "utf-16le" : "utf-16be";
  // A few damaged bytes do not make a file any less UTF-8. Windows-1252 is hardly ever valid as UTF-8.
  const beyondAscii = decodeAs("utf-8", bytes).replace(/\p{ASCII}+/gu, "");
  return beyondAscii.replaceAll("\ufffd", "").length * 2 >= beyondAscii.length ? "utf-8" : "windows-1252";
}

/** Gives paragraphs of single-spaced words, with a blank line between them. Hard-wrapped lines are joined. */
export function cleanProse(text: string): string {
  const lines = withoutGutenbergNotices(text)
    .normalize("NFC")
    .split(/\r*\n|[\r\f\v\u0085\u2028\u2029]/)
    .map((line) => line.replace(INVISIBLE, "").trimEnd());
  const lengths = lines.map((line) => line.length).filter((length) => length > 0);
  const width = lengths.sort((a, b) => a - b)[Math.floor(lengths.length * 0.9)] ?? 0;

  let prose = "";
  for (const [i, line] of lines.entries()) {
    if (line !== "")
      prose += jointBetween(lines[i - 1] ?? "", line, width) + line.trim().replace(/\s+/g, " ");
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
function withoutGutenbergNotices(text: string): string {
  const [before = "", ...books] = text.split(/^\ufeff?\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG.*$/m);
  return (books.length > 0 ? books : [before])
    .map((book) => book.split(/^\*\*\* ?END OF TH(?:E|IS) PROJECT GUTENBERG/m)[0])
    .join("\n\n");
}
