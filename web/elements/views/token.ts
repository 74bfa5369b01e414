import { html, type TemplateResult } from "lit";
import type { Token } from "nextword";
import type { Context } from "../state/experiment.ts";

const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const MARKS: Record<string, string> = { " ": "·", "\n": "↵", "\t": "⇥" };
const INVISIBLE = /([\p{C}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

function hex(value: number, digits: number): string {
  return value.toString(16).toUpperCase().padStart(digits, "0");
}

export function isEnd({ models }: Context, { id }: Token): boolean {
  return models.model?.info.eosIds.includes(id) ?? false;
}

/** The token's text, or a description where it has none of its own. */
function spell(context: Context, token: Token): { text: string; literal: boolean } {
  if (isEnd(context, token)) return { text: "end", literal: false };
  if (token.bytes.length === 0) return { text: token.text || `#${token.id}`, literal: false };
  try {
    return { text: strictDecoder.decode(token.bytes), literal: true };
  } catch {
    return { text: [...token.bytes].map((byte) => hex(byte, 2)).join(" "), literal: false };
  }
}

function markFor(character: string): string {
  return MARKS[character] ?? `‹${hex(character.codePointAt(0) ?? 0, 4)}›`;
}

/** A token with its spaces, line breaks and partial characters made visible. */
export function tokenLabel(context: Context, token: Token): TemplateResult {
  const { text, literal } = spell(context, token);
  if (!literal) return html`<span class="token special">${text}</span>`;
  const parts = text
    .split(INVISIBLE)
    .map((part, index) => (index % 2 ? html`<span class="mark">${markFor(part)}</span>` : part));
  return html`<bdi class="token">${parts}</bdi>`;
}

/** A token as a screen reader or a tooltip should give it. */
export function tokenName(context: Context, token: Token): string {
  const { text, literal } = spell(context, token);
  if (!literal) return isEnd(context, token) ? "end of text" : text;
  return text.trim() || (text.includes("\n") ? "line break" : "space");
}
