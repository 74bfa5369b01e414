// Turns a chat into a prompt in which only the template can yield control tokens.
//
// A template may trim, split or join the messages, so their places in its output cannot be worked out.
// Instead, each character of a message that could start a control token is followed by a marker, which
// travels through the template with it. Taking the markers out again gives the places.

import { NextwordError } from "../errors.ts";
import { readMessages } from "./messages.ts";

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

/** The text is what transformers' apply_chat_template gives with add_generation_prompt. */
export async function renderChat(
  template: ChatTemplate,
  messages: unknown,
  variables: Readonly<Record<string, unknown>> = {},
): Promise<RenderedChat> {
  const normalize = (text: string): string => {
    const wellFormed = text.replace(/\p{Surrogate}/gu, "\uFFFD");
    return template.nfc ? wellFormed.normalize("NFC") : wellFormed;
  };
  const chat = readMessages(messages).map(({ role, content }) => ({ role, content: normalize(content) }));
  const context = templateContext(template, variables);
  const { runTemplate } = await import("./jinja.ts");
  const render = (edit: (content: string) => string): string => {
    const edited = chat.map(({ role, content }) => ({ role, content: edit(content) }));
    return normalize(runTemplate(template.source, { ...context, messages: edited }));
  };

  const text = render((content) => content);
  const marker = unusedCharacter(text + chat.map(({ content }) => content).join(""));
  const controls = template.controlTokens.filter((token) => token !== "");
  const cautious = removeMarkers(render(markEveryStart(controls, template.source, marker)), marker);
  if (cautious.text === text) return cautious;
  // The template looks at these characters, so the markers changed its output. Use as few as will do.
  return removeMarkers(render(markWholeTokens(controls, marker)), marker);
}

function templateContext(template: ChatTemplate, variables: unknown): Record<string, unknown> {
  if (!template.source) {
    throw new NextwordError(
      "unsupported",
      "This model has no chat template. Give it text, or load an instruct model.",
    );
  }
  if (typeof variables !== "object" || !variables || Array.isArray(variables) || "messages" in variables) {
    throw new NextwordError(
      "invalid-argument",
      'templateVariables must be an object without the key "messages".',
    );
  }
  return {
    bos_token: template.bosToken || undefined,
    eos_token: template.eosToken || undefined,
    add_generation_prompt: true,
    tools: null,
    documents: null,
    ...variables,
  };
}

/**
 * Also guards against a control token that the template puts together from parts of messages.
 * Tags that the template looks for, such as </think>, are left alone so that it finds them.
 */
function markEveryStart(
  controls: readonly string[],
  source: string,
  marker: string,
): (content: string) => string {
  const starts = [...new Set(controls.map(firstCharacter))];
  const tags = [...new Set(source.match(/<\/?\w+>/g))].filter((tag) =>
    controls.every((token) => !tag.includes(token) && !token.includes(tag)),
  );
  const pattern = new RegExp(`(${anyOf(tags)})|${anyOf(starts)}`, "gu");
  return (content) => content.replace(pattern, (start, tag) => tag ?? start + marker);
}

function markWholeTokens(controls: readonly string[], marker: string): (content: string) => string {
  return (content) => {
    const spelled = controls.filter((token) => content.includes(token));
    return content.replace(new RegExp(`(?=${anyOf(spelled)}).`, "gsu"), `$&${marker}`);
  };
}

/** Each marker makes the byte before it literal. */
function removeMarkers(marked: string, marker: string): RenderedChat {
  const encoder = new TextEncoder();
  const parts = marked.split(marker);
  const literalRanges: number[] = [];
  let end = 0;
  for (const part of parts.slice(0, -1)) {
    end += encoder.encode(part).length;
    if (part !== "") literalRanges.push(end - 1, end);
  }
  return { text: parts.join(""), literalRanges };
}

/** A private-use character, which has no case, is no whitespace and composes with nothing. */
function unusedCharacter(text: string): string {
  const used = new Set(text.match(/[\u{F0000}-\u{10FFFF}]/gu));
  for (let codePoint = 0xf0000; codePoint <= 0x10ffff; codePoint++) {
    if (!used.has(String.fromCodePoint(codePoint))) return String.fromCodePoint(codePoint);
  }
  throw new NextwordError("invalid-argument", "A chat cannot hold every private-use character at once.");
}

function firstCharacter([character = ""]: string): string {
  return character;
}

/** A regular expression for any one of these texts. With none, it never matches. */
function anyOf(texts: readonly string[]): string {
  return texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || "(?!)";
}
