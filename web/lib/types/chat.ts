import type { Abortable } from "./basics.ts";
import type { Constraining } from "./constraints.ts";

/** Text (with a BOS where the model wants one), exact token ids, or a chat. */
export type Prompt = string | readonly number[] | readonly Message<MessageContent>[];

/** Null is for a message that has `tool_calls`. */
export type MessageContent = string | readonly { type: "text"; text: string }[] | null;

/** The shapes are those that chat templates take in transformers. */
export interface Message<Content extends MessageContent = string> {
  role: "system" | "user" | "assistant" | "tool";
  content: Content;
  /** An assistant's calls. A result's `toolCalls` will do. */
  tool_calls?: readonly ((ToolCall | { type?: "function"; function: ToolCall }) & { id?: string })[];
  /** The call that a "tool" message answers. */
  tool_call_id?: string;
  name?: string;
  reasoning_content?: string;
}

export interface Tool {
  name: string;
  description?: string;
  /** The arguments' JSON Schema, or a Standard JSON Schema object, as Zod's are. */
  parameters: object;
}

export interface ToolCall {
  name: string;
  /** A whole number that a JavaScript number would round is a bigint. */
  arguments: unknown;
}

export interface Calling {
  /**
   * The reply's calls, if it has any, but for one that a limit cut short. They are left out of `text` and `delta`. In a
   * stream, the last step has them.
   */
  toolCalls?: ToolCall[];
}

export interface Templating {
  /** Variables for the chat template, such as a fixed date. */
  templateVariables?: Record<string, unknown>;
  /**
   * Whether a model that can think does so. By default its template decides, except that a constraint or a required
   * tool turns it off. A constraint then holds the answer alone.
   */
  thinking?: boolean;
  /** Go on with the last message, in place of starting a reply. */
  continueFinalMessage?: boolean;
  /** "drop-oldest" leaves out whole early turns, never the system message, until prompt and `maxTokens` fit. */
  overflow?: "error" | "drop-oldest";
  /** Whether a constraint's JSON schema is shown to the model, in a compact form. True by default. */
  showSchema?: boolean;
  /** A call's name and arguments always fit one of these. */
  tools?: readonly Tool[];
  /** With "auto", the default, the model decides. "none" hides the tools, and a name asks for one call of that tool. */
  toolChoice?: "auto" | "required" | "none" | { name: string };
  /** Whether one reply may hold several calls. True by default. */
  parallelToolCalls?: boolean;
}

export interface Counting {
  /** The length of the prompt in tokens, template and schema included. It runs no pass. `maxTokens` is for `overflow`. */
  countTokens(
    prompt: Prompt,
    options?: Abortable & Templating & Constraining & { maxTokens?: number },
  ): Promise<number>;
}
