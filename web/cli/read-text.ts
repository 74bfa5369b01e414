import { createReadStream } from "node:fs";
import { addAbortSignal } from "node:stream";
import { decodeJson } from "../files/decode-json.ts";
import { decodeText } from "../files/decode-text.ts";
import { usageError } from "./command.ts";

/** Above the longest prompt in any encoding, and some hundred novels. */
const MAX_TEXT_FILE_BYTES = 128e6;

/** The text of a user's file, or of stdin for "-". A failure is a usage error that names the file. */
export function readTextFile(path: string, signal?: AbortSignal): Promise<string> {
  return read(path, decodeText, signal, MAX_TEXT_FILE_BYTES);
}

/** Like readTextFile(), but gives the value that a JSON file holds. */
export function readJsonFile(
  path: string,
  signal?: AbortSignal,
  maxBytes: number = MAX_TEXT_FILE_BYTES,
): Promise<unknown> {
  return read(path, (bytes) => JSON.parse(decodeJson(bytes)), signal, maxBytes);
}

/** Reading stops at the limit, since a pipe or a device may never end. */
async function read<T>(
  path: string,
  decode: (bytes: Uint8Array) => T,
  signal: AbortSignal | undefined,
  maxBytes: number,
): Promise<T> {
  const name = path === "-" ? "stdin" : path;
  try {
    const stream = path === "-" ? process.stdin : createReadStream(path);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of signal ? addAbortSignal(signal, stream) : stream) {
      size += chunk.length;
      if (size > maxBytes) throw new Error(`It is over the limit of ${maxBytes / 1e6} MB.`);
      chunks.push(chunk);
    }
    return decode(Buffer.concat(chunks));
  } catch (error) {
    const problem = error instanceof SyntaxError ? `${name} is not JSON` : `Cannot read ${name}`;
    throw usageError(`${problem}: ${(error as Error).message}`);
  }
}
