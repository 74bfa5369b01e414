// Reads a checkpoint's JSON and template files, and recognises what is often served in their place.

import { isRecord } from "../../shared/json.ts";
import { NextwordError } from "../errors.ts";
import type { Folder, SourceFile } from "../sources/folder.ts";

export type JsonObject = Readonly<Record<string, unknown>>;

/** Gemma 3's tokenizer.json, the largest among supported models, has 33 MB. */
const MAX_TEXT_BYTES = 128 << 20;
const WEB_PAGE = /^\s*<(!doctype html|html|head|!--)/i;
const LFS_POINTER = /^version https:\/\/git-lfs/;

/** Fails if a file that begins with `start` only stands in for the real one. */
export function rejectStandIn(name: string, start: string): void {
  const reject = (problem: string): never => {
    throw new NextwordError("bad-model", `${name} ${problem}`);
  };
  if (start === "") reject("is empty. Download it again.");
  if (WEB_PAGE.test(start)) reject("is an HTML page. Check the address, and that the file exists.");
  if (LFS_POINTER.test(start)) reject("is a Git LFS pointer. Run `git lfs pull` to get the file.");
}

export async function openRequired(folder: Folder, name: string, hint = ""): Promise<SourceFile> {
  const file = await folder.open(name);
  if (file) return file;
  throw new NextwordError("bad-model", `${folder.name} has no ${name}. ${hint}`.trimEnd());
}

export async function readJson(folder: Folder, name: string, hint?: string): Promise<JsonObject> {
  return parseJson(name, await readText(await openRequired(folder, name, hint)));
}

export async function readOptionalJson(folder: Folder, name: string): Promise<JsonObject | undefined> {
  const text = await readOptionalText(folder, name);
  return text === undefined ? undefined : parseJson(name, text);
}

export async function readOptionalText(folder: Folder, name: string): Promise<string | undefined> {
  const file = await folder.open(name);
  if (!file) return undefined;
  const text = await readText(file);
  // Development servers answer a request for a missing file with their front page.
  return WEB_PAGE.test(text) ? undefined : text;
}

export function parseJson(name: string, text: string): JsonObject {
  rejectStandIn(name, text);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    const detail = String(cause).replace(/\s+/g, " ");
    throw new NextwordError("bad-model", `${name} is not valid JSON (${detail}).`, { cause });
  }
  if (isRecord(value)) return value;
  throw new NextwordError("bad-model", `${name} does not hold a JSON object.`);
}

/** Without a byte-order mark, and with "\n" for every line end, as Python reads text. */
async function readText(file: SourceFile): Promise<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const decode = (chunk?: Uint8Array): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch (cause) {
      throw new NextwordError("bad-model", `${file.name} is not UTF-8 text.`, { cause });
    }
  };
  let text = "";
  let length = 0;
  for await (const chunk of file.read()) {
    length += chunk.length;
    if (Math.max(length, file.size ?? 0) > MAX_TEXT_BYTES) {
      const limit = `${MAX_TEXT_BYTES >> 20} MiB`;
      throw new NextwordError("unsupported", `${file.name} is larger than the limit of ${limit}.`);
    }
    text += decode(chunk);
  }
  return (text + decode()).replace(/\r\n?/g, "\n");
}
