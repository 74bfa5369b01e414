/** How prompts and chat templates travel. */
import type { Templating, Tool } from "../types.ts";
import type { ChatTemplate } from "./render.ts";

export type WirePrompt = string | ArrayLike<number>;

export type WireChatTemplate = Omit<ChatTemplate, "nfc">;

export interface WireChat extends Pick<Templating, "continueFinalMessage" | "overflow"> {
  /** Plain data, but not yet checked. */
  messages: unknown;
  tools: readonly Tool[];
  variables: Record<string, unknown>;
  /** The variables that are functions, which stay with the caller: each one's results, by its arguments as JSON. */
  answers: Record<string, Record<string, unknown>>;
  maxTokens: number;
}

/** A template has called a function whose result is not among the answers. */
export interface Question {
  name: string;
  /** As JSON. */
  args: string;
}
