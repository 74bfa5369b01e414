import type { ChatMessage } from "./messages.ts";

const SILENT_USER: ChatMessage = { role: "user", content: "" };

export function textOf({ content }: ChatMessage): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("\n");
}

/** The same words, for a template that takes one system message at the start and needs a user's, as Qwen3.5's does. */
export function withOneSystem(messages: readonly ChatMessage[], mayAdd: boolean): ChatMessage[] {
  const start = messages.findIndex(({ role }) => role !== "system");
  const turns = merged(messages, start < 0 ? messages.length : start);
  return mayAdd && !turns.some(({ role }) => role === "user") ? [...turns, SILENT_USER] : turns;
}

/**
 * The same words in the form that the strictest templates ask for: a user and an assistant who take turns, and no
 * system. Gemma's own template joins a system message to the user's in just this way.
 */
export function alternating(messages: readonly ChatMessage[]): ChatMessage[] {
  return merged(messages[0].role === "assistant" ? [SILENT_USER, ...messages] : messages, 0);
}

/** Joins neighbours of one role. System messages from the index `start` on become the user's. */
function merged(messages: readonly ChatMessage[], start: number): ChatMessage[] {
  const turns: ChatMessage[] = [];
  for (const [index, message] of messages.entries()) {
    const role = message.role === "system" && index >= start ? "user" : message.role;
    const last = turns.at(-1);
    if (last?.role === role && role !== "tool" && !last.tool_calls) {
      turns[turns.length - 1] = {
        ...last,
        ...message,
        role,
        content: `${textOf(last)}\n\n${textOf(message)}`,
      };
    } else {
      turns.push({ ...message, role });
    }
  }
  return turns;
}
