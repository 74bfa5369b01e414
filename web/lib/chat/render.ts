// Turns a chat into a prompt in which only the template can yield control tokens.
//
// A template may trim, split or join the messages, so their places in its output cannot be worked out.
// Instead, each character of a message that could start a control token is followed by a marker, which
// travels through the template with it. Taking the markers out again gives the places.

import { nfc } from "../../shared/nfc.ts";
import { invalid, NextwordError } from "../errors.ts";
import type { Tool } from "../types.ts";
import { textOf } from "./alternate.ts";
import { runTemplate } from "./jinja.ts";
import type { ChatMessage } from "./messages.ts";
import { strip } from "./strip.ts";

export interface ChatTemplate {
  /** Jinja. Empty if the model has no template. */
  readonly source: string;
  readonly bosToken: string;
  readonly eosToken: string;
  readonly controlTokens: readonly string[];
  /** Whether the tokenizer wants Unicode normal form C. */
  readonly nfc: boolean;
}

export interface RenderedChat {
  readonly text: string;
  /** Begin and end, in UTF-8 bytes, of each range that no control token may overlap. */
  readonly literalRanges: number[];
}

export interface Chat {
  readonly messages: readonly ChatMessage[];
  readonly tools?: readonly Tool[];
  readonly variables?: Readonly<Record<string, unknown>>;
  readonly continueFinalMessage?: boolean | undefined;
}

type Edit = (text: string) => string;

/** Shows where the last message ends. Its space shows whether the template trims that message. */
const END_OF_MESSAGE = "ENDOFFINALMESSAGE ";

/** The text is what transformers' apply_chat_template gives with add_generation_prompt or continue_final_message. */
export function renderChat(template: ChatTemplate, chat: Chat): RenderedChat {
  const normalize: Edit = (text) => {
    const wellFormed = text.replace(/\p{Surrogate}/gu, "\uFFFD");
    return template.nfc ? nfc(wellFormed) : wellFormed;
  };
  const normalized = editChat(chat, normalize);
  const render = (edited: Chat): string => normalize(renderText(template, edited));

  const text = render(normalized);
  const marker = unusedCharacter(text + JSON.stringify([normalized.messages, normalized.tools]));
  const controls = template.controlTokens.filter((token) => token !== "");
  const renderMarked = (mark: Edit): RenderedChat =>
    removeMarkers(render(editChat(normalized, mark)), marker, controls);
  const cautious = renderMarked(markEveryStart(controls, template.source, marker));
  if (cautious.text === text) return cautious;
  // The template looks at these characters, so the markers changed its output. Use as few as will do.
  return renderMarked(markWholeTokens(controls, marker));
}

export function renderText(template: ChatTemplate, chat: Chat): string {
  const { source, bosToken, eosToken } = template;
  if (!source) {
    throw new NextwordError(
      "unsupported",
      "This model has no chat template. Give it text, or load an instruct model.",
    );
  }
  const readsParts = /\.text\b|\[["']text["']\]/.test(source);
  // A template that knows only strings would print the list. Gemma's reads only a system message's first part.
  const messages = chat.messages.map((message) =>
    readsParts && message.role !== "system" ? message : { ...message, content: textOf(message) },
  );
  const text = runTemplate(source, {
    bos_token: bosToken || undefined,
    eos_token: eosToken || undefined,
    add_generation_prompt: !chat.continueFinalMessage,
    tools: chat.tools?.length ? chat.tools.map((tool) => ({ type: "function", function: tool })) : null,
    documents: null,
    ...chat.variables,
    messages: chat.continueFinalMessage ? withEndMarked(messages) : messages,
  });
  return chat.continueFinalMessage ? upToEndOfMessage(text) : text;
}

function withEndMarked(messages: readonly ChatMessage[]): ChatMessage[] {
  const last = messages.at(-1) as ChatMessage;
  if (last.tool_calls) throw invalid("continueFinalMessage cannot continue a message that has tool_calls.");
  const content =
    typeof last.content === "string"
      ? last.content + END_OF_MESSAGE
      : [
          ...last.content.slice(0, -1),
          { type: "text" as const, text: (last.content.at(-1)?.text ?? "") + END_OF_MESSAGE },
        ];
  return messages.with(-1, { ...last, content });
}

function upToEndOfMessage(text: string): string {
  const end = text.lastIndexOf(END_OF_MESSAGE.trim());
  if (end < 0)
    throw invalid("continueFinalMessage is set, but the model's template leaves out the last message.");
  return text.startsWith(END_OF_MESSAGE, end) ? text.slice(0, end) : strip(text.slice(0, end), "rstrip");
}

/** Edits all the text that a chat's users and tools may have written. */
function editChat(chat: Chat, edit: Edit): Chat {
  return { ...chat, messages: editStrings(chat.messages, edit), tools: editStrings(chat.tools ?? [], edit) };
}

function editStrings<T>(value: T, edit: Edit): T {
  if (typeof value === "string") return edit(value) as T;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => editStrings(item, edit)) as T;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [edit(key), editStrings(item, edit)]),
  ) as T;
}

/**
 * Also guards against a control token that the template puts together from parts of messages.
 * Tags that the template looks for, such as </think>, are left alone so that it finds them.
 */
function markEveryStart(controls: readonly string[], source: string, marker: string): Edit {
  const starts = [...new Set(controls.map(firstCharacter))];
  const tags = [...new Set(source.match(/<\/?\w+>/g))].filter((tag) =>
    controls.every((token) => !tag.includes(token) && !token.includes(tag)),
  );
  const pattern = new RegExp(`(?!${anyOf(tags)})(?:${anyOf(starts)})`, "gu");
  return (content) => content.replace(pattern, `$&${marker}`);
}

function markWholeTokens(controls: readonly string[], marker: string): Edit {
  return (content) => {
    const spelled = controls.filter((token) => content.includes(token));
    return content.replace(new RegExp(`(?=${anyOf(spelled)}).`, "gsu"), `$&${marker}`);
  };
}

/** A marker makes the character before it literal, where a control token does start with it. */
function removeMarkers(marked: string, marker: string, controls: readonly string[]): RenderedChat {
  const text = marked.replaceAll(marker, "");
  const encoder = new TextEncoder();
  const startsControl = new RegExp(`(?<=(?=${anyOf(controls)}).)`, "suy");
  const literalRanges: number[] = [];
  let counted = 0;
  let bytes = 0;
  let removed = 0;
  for (let at = marked.indexOf(marker); at >= 0; at = marked.indexOf(marker, at + 1)) {
    const place = at - removed;
    removed += marker.length;
    startsControl.lastIndex = place;
    if (place === counted || !startsControl.test(text)) continue;
    bytes += encoder.encode(text.slice(counted, place)).length;
    counted = place;
    literalRanges.push(bytes - 1, bytes);
  }
  return { text, literalRanges };
}

/** A private-use character, which has no case, is no whitespace and composes with nothing. */
function unusedCharacter(text: string): string {
  const used = new Set(text.match(/[\u{F0000}-\u{10FFFF}]/gu));
  for (let codePoint = 0xf0000; codePoint <= 0x10ffff; codePoint++) {
    if (!used.has(String.fromCodePoint(codePoint))) return String.fromCodePoint(codePoint);
  }
  throw invalid("A chat cannot hold every private-use character at once.");
}

function firstCharacter([character = ""]: string): string {
  return character;
}

/** A regular expression for any one of these texts. With none, it never matches. */
function anyOf(texts: readonly string[]): string {
  return texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || "(?!)";
}
