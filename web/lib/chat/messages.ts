import { invalid } from "../errors.ts";
import type { Message } from "../types.ts";

const ROLES: readonly Message["role"][] = ["system", "user", "assistant"];

/** Checks a chat that came from a caller. */
export function readMessages(messages: unknown): Message[] {
  if (!Array.isArray(messages) || messages.length === 0)
    throw invalid("A chat must be a list of at least one message.");
  return Array.from(messages, (message: unknown, index) => readMessage(message, `messages[${index}]`));
}

function readMessage(message: unknown, path: string): Message {
  if (typeof message !== "object" || message === null)
    throw invalid(`${path} must be an object with a role and content.`);
  const { role: givenRole, content, ...others } = message as Record<string, unknown>;
  const role = ROLES.find((known) => known === givenRole);
  if (!role) throw invalid(`${path}.role must be "system", "user" or "assistant".`);
  if (typeof content !== "string") throw invalid(`${path}.content must be a string.`);
  const [other] = Object.keys(others);
  if (other !== undefined)
    throw invalid(`${path} has the field "${other}", but a message has only a role and content.`);
  return { role, content };
}
