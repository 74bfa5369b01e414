// This is a download of 800 KB, so a page imports this only when it has a file to read.
// Node's own TextDecoder gets some of the code pages wrong.
import { getBOMEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { chardet } from "jschardet";
import { NextwordError } from "nextword";

/** Unicode and the code pages of Windows, by the detector's names and the decoder's. */
const ENCODINGS: Record<string, string> = {
  "utf-8": "utf-8",
  "utf-16-le": "utf-16le",
  "utf-16-be": "utf-16be",
  ...Object.fromEntries([0, 1, 2, 3, 4, 5, 6, 7].map((last) => [`cp125${last}`, `windows-125${last}`])),
  cp874: "windows-874",
  cp932: "shift_jis",
  cp949: "euc-kr",
  gb18030: "gb18030",
  big5hkscs: "big5",
};

/**
 * The detector weighs only the first 16 KB that it gets, so it gets them from about where ASCII ends. It is shown no
 * more, or one damaged byte far into a UTF-8 file would make it name a code page, where the decoder should refuse.
 */
const DETECTING = { includeEncodings: Object.keys(ENCODINGS), compatNames: false, maxBytes: 16_384 };
/** The words before a lone accent tell its language. */
const LEAD_BYTES = 1024;

/** Documents that people take for text, and that may well be valid as such. */
const DOCUMENTS: Record<string, string> = {
  "%PDF-": "a PDF",
  "{\\rtf": "an RTF file",
  "PK\x03\x04": "a Word document or another ZIP archive",
};

/**
 * Decodes UTF-8, UTF-16 or a code page of Windows (1250 to 1257, Thai, Japanese, Korean or Chinese), with or
 * without a byte order mark. The command reads its texts with this too.
 *
 * Text that is not valid Unicode has its code page detected from its letters. That takes a few sentences to
 * be reliable, so save a shorter text as UTF-8. UTF-8 that has no byte order mark and is damaged near its
 * start is taken for a code page. The detector, jschardet, is 800 KB gzipped, and a bundler leaves it out
 * unless this function is imported.
 */
export function decodeText(bytes: Uint8Array): string {
  for (const [start, format] of Object.entries(DOCUMENTS)) {
    if (String.fromCharCode(...bytes.subarray(0, start.length)) === start)
      throw new NextwordError("invalid-argument", `This is ${format}. Save it as plain text.`);
  }
  const endOfAscii = bytes.findIndex((byte) => byte > 0x7f);
  // An even start keeps the pairs of UTF-16.
  const sample = bytes.subarray(Math.max(0, endOfAscii - LEAD_BYTES) & ~1);
  // The detector names no encoding for text with colour codes, or that starts as a bitmap does: "BMW".
  const encoding = getBOMEncoding(bytes) ?? ENCODINGS[chardet.detect(sample, DETECTING).encoding ?? "utf-8"];
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new NextwordError("invalid-argument", "This is damaged, or not text. Save it as UTF-8.", { cause });
  }
}
