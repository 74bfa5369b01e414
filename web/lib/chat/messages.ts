/** Checks a chat that came from a caller, and gives it the one shape that templates expect. */

import { isRecord } from "../../shared/json.ts";
import { oneOf, rule, string } from "../client/checks.ts";
import { invalid } from "../errors.ts";
import type { Message, MessageContent, ToolCall } from "../types.ts";

export interface ChatMessage extends Omit<Message, "content" | "tool_calls"> {
  content: NonNullable<MessageContent>;
  tool_calls?: { id?: string; type: "function"; function: ToolCall }[];
}

const TEXT_FIELDS = ["tool_call_id", "name", "reasoning_content"];
const FIELDS = ["role", "content", "tool_calls", ...TEXT_FIELDS];

const role = oneOf("system", "user", "assistant", "tool");
const content = rule("a string or a list of text parts", (v) => typeof v === "string" || Array.isArray(v));
const textPart = rule(
  '{ type: "text", text }, since only text can be read',
  (v) => isRecord(v) && v.type === "text" && typeof v.text === "string",
);

export function readMessages(messages: unknown): ChatMessage[] {
  if (!Array.isArray(messages) || messages.length === 0)
    throw invalid("A chat must be a list of at least one message.");
  return messages.map((message: unknown, index) => readMessage(message, `messages[${index}]`));
}

function readMessage(given: unknown, path: string): ChatMessage {
  if (!isRecord(given)) throw invalid(`${path} must be an object with a role and content.`);
  const unknown = Object.keys(given).find((key) => !FIELDS.includes(key));
  if (unknown !== undefined)
    throw invalid(`${path} has the field "${unknown}", but a message has only ${FIELDS.join(", ")}.`);
  const { tool_calls: calls, ...message } = given;
  role(message.role, `${path}.role`);
  for (const field of TEXT_FIELDS) if (field in message) string(message[field], `${path}.${field}`);

  if (calls !== undefined && calls !== null) {
    if (message.role !== "assistant")
      throw invalid(`${path} has tool_calls, so its role must be "assistant".`);
    rule("an array", Array.isArray)(calls, `${path}.tool_calls`);
    const read = (calls as unknown[]).map((call, index) => readCall(call, `${path}.tool_calls[${index}]`));
    // Templates take the mere presence of this field for a call.
    if (read.length > 0) message.tool_calls = read;
    message.content ??= "";
  }
  content(message.content, `${path}.content`);
  if (Array.isArray(message.content))
    for (const [index, part] of message.content.entries()) textPart(part, `${path}.content[${index}]`);
  return message as unknown as ChatMessage;
}

function readCall(given: unknown, path: string): NonNullable<ChatMessage["tool_calls"]>[number] {
  const call = isRecord(given) && (given.function ?? given);
  if (!isRecord(given) || !isRecord(call) || typeof call.name !== "string" || call.arguments === undefined)
    throw invalid(`${path} must have a name and arguments.`);
  if (given.id !== undefined) string(given.id, `${path}.id`);
  return {
    ...(typeof given.id === "string" && { id: given.id }),
    type: "function",
    function: { name: call.name, arguments: call.arguments },
  };
}
