import type { Abortable } from "./basics.ts";
import type { Constraining } from "./constraints.ts";

/**
 * A text, exact token ids, or a chat. A text gets a start-of-text token (BOS) where the model wants one, and
 * an empty text stands for that token. A chat becomes the tokens that `apply_chat_template` gives in
 * transformers, so its template alone decides whether there is a BOS. That is tested for SmolLM2, Llama 3,
 * Qwen2.5, Qwen3, Gemma 3 and Granite 4.0.
 */
export type Prompt = string | readonly number[] | readonly Message<MessageContent>[];

/**
 * For a template that knows only strings, and always in a system message, parts are joined by line breaks.
 * Null is for a message that has `tool_calls`.
 */
export type MessageContent = string | readonly { type: "text"; text: string }[] | null;

/**
 * The shapes are those that chat templates take in transformers, and a template ignores the fields that it
 * does not know. Unlike in transformers, a control token that is spelled in a message or a tool stays text.
 * So no message can start a turn, and calls are read only from the reply. But to Qwen and Granite a tool's
 * result is a user's turn in `<tool_response>`, which a user can type as well.
 */
export interface Message<Content extends MessageContent = string> {
  role: "system" | "user" | "assistant" | "tool";
  content: Content;
  /** An assistant's calls, whose `arguments` are objects. A result's `toolCalls` will do. */
  tool_calls?: readonly ((ToolCall | { type?: "function"; function: ToolCall }) & { id?: string })[];
  /** The call that a "tool" message answers. */
  tool_call_id?: string;
  name?: string;
  /**
   * An assistant's thought. Pass a result's `reasoning` when you send the reply back with its tools' results.
   */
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
   * The reply's calls, if it has any. They are left out of `text` and `delta`, and in a stream the last step
   * has them. A call that a limit or a stop string cut short is left out, since its arguments may be
   * incomplete.
   */
  toolCalls?: ToolCall[];
}

/**
 * The options of a chat. Its template runs in the model's worker, in `@huggingface/jinja`, which is fetched
 * with the first chat.
 *
 * Some templates, such as Gemma's, accept only a user and an assistant who take turns. If a template rejects
 * a chat, it is tried with one system message at the start, and then with none: the others become the user's,
 * and neighbours of one role are merged. If it rejects those too, the call fails with "invalid-argument" and
 * the template's message. A template that cannot be run gives "unsupported", and text prompts still work.
 *
 * A template comes with a downloaded file, so it is also "unsupported" past these limits:
 *
 * - Its source may have 2^18 characters.
 * - A value that it makes may have 2^21 characters, plus some four times its input. A `range` may have
 *   100,000 items.
 * - It may take half a million steps, plus a share for each value and character of its input. As a last
 *   resort, it is stopped after 10 seconds, plus a like share.
 */
export interface Templating {
  /**
   * Variables for the template, such as a fixed date: JSON data, with functions at any depth. They are
   * trusted like the template, so keep users' text out of them.
   */
  templateVariables?: Record<string, unknown>;
  /**
   * Whether a model that can think does so. The template gets it as `enable_thinking`. By default the
   * template decides, except that a constraint or a required tool turns thinking off. With `true`, a
   * constraint, stop strings and tool calls apply to the answer alone. `false` cannot stop a model whose
   * template neither has a switch nor opens the thought, but a constraint can.
   *
   * The thought counts towards `maxTokens`. So that there is always an answer, it is closed for the model
   * once it has used half of the room, or, under a limit above 512, once 256 tokens are left. The shortest
   * match of a constraint is set aside first. It is also closed if the model tries to end the reply inside
   * it. `finishReason` tells only how the answer ended. In a session, only the first reply has a thought, and
   * the room is that of the running call, so give `stream` the limit of the whole reply.
   *
   * Thinking models tend to loop when they are greedy. So if no sampling option is set, the thought is
   * sampled with `info.sampling`, and only a constrained answer is greedy.
   *
   * `<think>` and `</think>` must each be one token, and the template must name them. Otherwise, and after a
   * text prompt, they stay in `text`.
   */
  thinking?: boolean;
  /** Goes on with the last message, in place of starting a reply. */
  continueFinalMessage?: boolean;
  /**
   * What happens to a chat that is too long. With "error", the default, the call rejects with "context-full".
   *
   * "drop-oldest" leaves out early turns until the prompt and `maxTokens` fit. A turn is a user's message
   * with all that answers it. System messages and the last turn always stay. Without `maxTokens`, the reply
   * gets room for the default number, or for half the context if that is less. With a `maxTokens` of the
   * whole context or more, it gets half. Up to about half of the room is freed at once, so that the next
   * turns start alike and find their prefix in the KV cache. The same chat and options always give the same
   * prompt.
   */
  overflow?: "error" | "drop-oldest";
  /**
   * Whether the model is shown a short form of a constraint's JSON schema, with its keys, types and
   * descriptions, in a system message before the last request. It is by default. The form is cut off after
   * about 4,000 characters, or a quarter of the context.
   */
  showSchema?: boolean;
  /**
   * A call's name and arguments always fit one of these. The template must write calls as JSON in
   * `<tool_call>`, as those of Granite 4.0, Qwen2.5 and Qwen3 do. Any other is "unsupported", such as
   * Qwen3.5's XML and LFM2's Python, and so is a file that makes `<tool_call>` a control token.
   */
  tools?: readonly Tool[];
  /**
   * With "auto", the default, the reply is text, calls, or text and then calls. With a constraint, it is
   * either a match or calls. "required" asks for one call or more, and a name for one call of that tool.
   * "none" leaves the tools out of the prompt.
   *
   * If there is no room for even the shortest call, "required" and a name are refused. Under "auto", a model
   * that tries a call then gets text in its place, and `finishReason` names the limit.
   */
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
