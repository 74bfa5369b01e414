import type { Tokenizer } from "#core";
import { nfc } from "../../shared/nfc.ts";
import type { WirePrompt, WireText } from "../protocol.ts";

/** JavaScript knows Unicode normalization already, so the core carries no tables for it. */
export function normalized(tokenizer: Tokenizer, text: string): string {
  return tokenizer.needsNfc() ? nfc(text) : text;
}

export function encodePrompt(tokenizer: Tokenizer, prompt: WirePrompt): ArrayLike<number> {
  return typeof prompt === "string" ? tokenizer.encodePrompt(normalized(tokenizer, prompt)) : prompt;
}

export function encodeContinuation(tokenizer: Tokenizer, text: WireText): ArrayLike<number> {
  return typeof text === "string" ? tokenizer.encodeContinuation(normalized(tokenizer, text)) : text;
}
