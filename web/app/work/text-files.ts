import type { ReactiveControllerHost } from "lit";
import { formatBytes } from "../../elements/format.ts";
import { fileError } from "../../elements/state/store.ts";
import { decodeJson } from "../../files/decode-json.ts";
import { isJson, ViewFiles } from "./view-files.ts";

/** More than the longest novels, and about all that a browser will store. */
const MOST_BYTES = 5e6;

export function isTextFile({ name, type }: File): boolean {
  return type.startsWith("text/") || /\.(txt|text|md)$/i.test(name);
}

async function textOf(file: File): Promise<string> {
  if (file.size > MOST_BYTES)
    throw new Error(`It has ${formatBytes(file.size)}, and the limit is ${formatBytes(MOST_BYTES)}.`);
  const decode = isJson(file) ? decodeJson : await textDecoder();
  const text = decode(new Uint8Array(await file.arrayBuffer()));
  if (text.trim() === "") throw new Error("It is empty.");
  return text;
}

async function textDecoder(): Promise<(bytes: Uint8Array) => string> {
  const { decodeText } = await import("../../files/decode-text.ts").catch(() => {
    throw new Error(
      "The code that reads files could not be fetched. Paste the text, or go online and reload.",
    );
  });
  return decodeText;
}

interface Taker {
  wants(file: File): boolean;
  /** `target` is the element that the file was dropped on. What this throws becomes the `error`. */
  take(text: string, file: File, target?: EventTarget): void;
}

/** Reads the files that are given to a view as text. */
export class TextFiles extends ViewFiles {
  error?: Error;

  constructor(host: ReactiveControllerHost & HTMLElement, { wants, take }: Taker) {
    const read = async (file: File, target?: EventTarget): Promise<void> => {
      this.error = undefined;
      try {
        take(await textOf(file), file, target);
      } catch (thrown) {
        this.error = fileError(file.name, thrown);
      }
      host.requestUpdate();
    };
    super(host, { wants, take: read });
  }
}

/** Puts text in place of a field's selection, as one step that Undo takes back. */
export function insertUndoably(field: HTMLTextAreaElement, text: string): void {
  field.focus();
  if (field.matches(":focus") && edit(text)) return;
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new InputEvent("input"));
}

/**
 * execCommand is deprecated, but nothing else keeps the undo history. Chromium's "insertText" lays the field out
 * again for each line, and so hangs on a book. Firefox's is quick, and it has no "insertHTML" for a field.
 */
function edit(text: string): boolean {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return (
    document.execCommand("insertHTML", false, escaped) || document.execCommand("insertText", false, text)
  );
}
