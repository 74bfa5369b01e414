// Apart from decode-text.ts, since JSON needs no detector, and a page must open it offline.
import { getBOMEncoding } from "@exodus/bytes/encoding-browser.js";
import { NextwordError } from "nextword";

/** The text of a JSON file. That is UTF-8, unless a byte order mark says otherwise, as PowerShell's does. */
export function decodeJson(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new NextwordError("invalid-argument", "JSON must be UTF-8, and this is not. Save it as UTF-8.", {
      cause,
    });
  }
}
