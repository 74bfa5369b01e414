/** Finds out whether a reply can start with a thought. The core's `Thought` then keeps it apart from the answer. */
import type { Tokenizer } from "#core";
import { textOf } from "./alternate.ts";
import type { WireThought } from "./protocol.ts";
import type { Chat, ChatTemplate, RenderedChat } from "./render.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

type Tags = Omit<WireThought, "opened">;

/** Some vocabularies have the tags although their models never think, so the template must know them too. */
export function thoughtTags(tokenizer: Tokenizer, { source }: ChatTemplate): Tags | undefined {
  if (!source.includes(OPEN) && !source.includes(CLOSE)) return undefined;
  const [open, close] = [OPEN, CLOSE].map((tag) => tokenizer.encode(tag, true));
  return open.length === 1 && close.length === 1 ? { open: open[0], close: close[0] } : undefined;
}

/** What the reply has so far. */
function begunOf({ messages, continueFinalMessage }: Chat): string {
  return continueFinalMessage ? textOf(messages[messages.length - 1]).trimStart() : "";
}

/**
 * Some templates have no switch, and always open a thought. Others trim a continued message, and if that is only a
 * thought, the gap after it goes too.
 */
export function withReplyStart(prompt: RenderedChat, chat: Chat, thinking?: boolean): RenderedChat {
  const { text } = prompt;
  if (begunOf(chat)) return prompt;
  if (chat.continueFinalMessage && text.endsWith(`\n${CLOSE}`)) return { ...prompt, text: `${text}\n\n` };
  if (thinking === false && text.trimEnd().endsWith(OPEN))
    return { ...prompt, text: `${text}\n${CLOSE}\n\n` };
  return prompt;
}

/** Only the start of the reply counts, so a tag in an earlier message changes nothing. */
export function thoughtAfter({ text }: RenderedChat, chat: Chat, tags: Tags): WireThought | undefined {
  const begun = begunOf(chat);
  if (begun) return begun.startsWith(OPEN) && !begun.includes(CLOSE) ? { ...tags, opened: true } : undefined;
  const end = text.trimEnd();
  return end.endsWith(CLOSE) ? undefined : { ...tags, opened: end.endsWith(OPEN) };
}
