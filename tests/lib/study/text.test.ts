import { expect, test } from "vitest";
import { decodeText } from "../../../web/files/decode-text.ts";
import { cleanProse } from "../../../web/study/text.ts";

const WRAPPED = `Chapter 1

The café by the harbour opened at six, and by
Monday it had a sign that read “Fresh bread” in
well-meant chalk. Nobody knew who wrote it.

It rained. The sign ran down the wall into the
Gutter Lane drain, where it stayed.
`;
const PROSE = `Chapter 1

The café by the harbour opened at six, and by Monday it had a sign that read “Fresh bread” in well-meant chalk. \
Nobody knew who wrote it.

It rained. The sign ran down the wall into the Gutter Lane drain, where it stayed.`;

const utf16 = (text: string): Buffer => Buffer.from(text, "utf16le");

test.each<[string, Buffer]>([
  ["UTF-8", Buffer.from(WRAPPED)],
  ["a BOM and CRLF", Buffer.from(`\ufeff${WRAPPED.replaceAll("\n", "\r\n")}`)],
  ["CR alone", Buffer.from(WRAPPED.replaceAll("\n", "\r"))],
  ["UTF-16", utf16(`\ufeff${WRAPPED}`)],
  ["UTF-16, big-endian", utf16(`\ufeff${WRAPPED}`).swap16()],
  ["UTF-16 without a BOM", utf16(WRAPPED)],
  ["UTF-16, big-endian, without a BOM", utf16(WRAPPED).swap16()],
  ["Windows-1252", Buffer.from(WRAPPED.replace("“", "\x93").replace("”", "\x94"), "latin1")],
  ["a stray NUL", Buffer.from(`${WRAPPED}\0`)],
  ["colour codes", Buffer.from(WRAPPED.replace("It rained.", "\x1b[32mIt rained.\x1b[0m"))],
  ["decomposed accents", Buffer.from(WRAPPED.normalize("NFD"))],
  [
    "trailing and doubled spaces, and Ctrl-Z",
    Buffer.from(`${WRAPPED.replaceAll("\n", " \n").replace(". ", ".  ")}\x1a`),
  ],
  ["indents instead of blank lines", Buffer.from(WRAPPED.replaceAll("\n\n", "\n  "))],
  ["a break after a hyphen", Buffer.from(WRAPPED.replace("in\nwell-", "in well-\n"))],
  ["a line for each paragraph", Buffer.from(PROSE.replaceAll("\n\n", "\n"))],
  [
    "Project Gutenberg's notices",
    Buffer.from(
      `Terms\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n${WRAPPED}*** END OF THE PROJECT GUTENBERG EBOOK X ***\nTerms`,
    ),
  ],
])("a file saved with %s gives the same prose", (_, bytes) => {
  expect(cleanProse(decodeText(bytes))).toBe(PROSE);
});

test.each([
  ["%PDF-1.7", /PDF/],
  ["PK\x03\x04", /Word/],
  ["{\\rtf1", /RTF/],
  ["\x89PNG\r\n\x1a\n\0\0\0\0", /not text/],
  ["\x7fELF\0\0\0\0\xff\xfe\x80\0", /not text/],
  // UTF-8 that is cut off inside a character, and UTF-8 with a mark and a damaged byte.
  ["un caf\xc3\xa9 cr\xc3\xa8me. \xc3", /damaged/],
  ["\xef\xbb\xbfun caf\xc3\xa9 cr\xc3\xa8me \xff.", /damaged/],
])("%j is refused", (start, message) => {
  expect(() => decodeText(Buffer.from(start, "latin1"))).toThrow(message);
});

test("a million marks on one letter are put in order, piece by piece", () => {
  // The dot below sorts before the acute, and the first dot joins the letter.
  const piece = "\u0323".repeat(128) + "\u0301".repeat(128);
  const prose = cleanProse(`a${"\u0301\u0323".repeat(128 * 4000)} e\u0301`);
  expect(prose === `ạ${piece.repeat(4000).slice(1)} é`).toBe(true);
});

test("every Project Gutenberg book in a file is kept, however short, and none of the notices", () => {
  const book = (text: string): string =>
    `*** START OF THE PROJECT GUTENBERG EBOOK 1 ***\n${text}\n*** END OF THE PROJECT GUTENBERG EBOOK 1 ***\nLong terms of use\n`;
  expect(cleanProse(`Long terms of use\n${book("One.")}${book("Two.")}`)).toBe("One.\n\nTwo.");
  expect(cleanProse(`\ufeff${book("One.")}`)).toBe("One.");
});
