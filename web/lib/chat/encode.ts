/** Turns a chat into tokens. The worker imports this, and with it the Jinja engine, for its first chat. */
import type { Tokenizer } from "#core";
import { defaultMaxTokens } from "../client/defaults.ts";
import { NextwordError } from "../errors.ts";
import { alternating, textOf, withOneSystem } from "./alternate.ts";
import { Asking, withFunctions } from "./functions.ts";
import { Rejection } from "./jinja.ts";
import { type ChatMessage, readMessages } from "./messages.ts";
import { dropOldest } from "./overflow.ts";
import type { EncodedChat, Question, WireChat } from "./protocol.ts";
import { type Chat, type ChatTemplate, type RenderedChat, renderChat, renderText } from "./render.ts";
import { sketchSchema } from "./sketch.ts";
import { thoughtAfter, thoughtTags, withReplyStart } from "./thinking.ts";

export interface ChatModel {
  tokenizer: Tokenizer;
  template: ChatTemplate;
  contextLength: number;
}

/** About what a template puts around a message's role and content. */
const FRAME_TOKENS = 3;
const MAX_SKETCH_LENGTH = 4000;

export function encodeChat(model: ChatModel, request: WireChat): EncodedChat | Question {
  try {
    return encode(model, request);
  } catch (thrown) {
    if (thrown instanceof Asking) return thrown.question;
    throw thrown;
  }
}

function encode({ tokenizer, template, contextLength }: ChatModel, request: WireChat): EncodedChat {
  const { tools, continueFinalMessage, thinking } = request;
  const messages = withSchema(readMessages(request.messages), request.schema, contextLength);
  const variables = {
    ...withFunctions(request.variables, request.answers),
    ...(thinking !== undefined && { enable_thinking: thinking }),
  };
  if (tools.length > 0) checkToolSupport(template, variables);

  const tags = thoughtTags(tokenizer, template);
  let thought: EncodedChat["thought"];
  const encode = (kept: readonly ChatMessage[]): ArrayLike<number> => {
    const chat = { messages: kept, tools, variables, continueFinalMessage };
    const rendered = renderLeniently(template, chat);
    const prompt = withReplyStart(rendered, chat, thinking);
    thought = tags && thoughtAfter(prompt, chat, tags);
    return tokenizer.encodeChat(prompt.text, prompt.literalRanges);
  };
  if (request.overflow !== "drop-oldest") return { prompt: encode(messages), thought };
  const estimate = (value: object): number => {
    const texts = Object.values(value).map((item) =>
      typeof item === "string" ? item : JSON.stringify(item),
    );
    return tokenizer.encode(texts.join("\n"), false).length + FRAME_TOKENS;
  };
  const limit = contextLength - roomForReply(request.maxTokens, contextLength, !!tags && thinking !== false);
  return { prompt: dropOldest(messages, { limit, reserved: estimate(tools), estimate, encode }), thought };
}

/** A system message that stands just before the last request distracts least, and leaves all earlier turns cached. */
function withSchema(
  messages: ChatMessage[],
  schema: WireChat["schema"],
  contextLength: number,
): ChatMessage[] {
  if (schema === undefined) return messages;
  // A character for each token of the context makes about a quarter of it.
  const request = `Answer in JSON of this form: ${sketchSchema(schema, Math.min(contextLength, MAX_SKETCH_LENGTH))}`;
  // A request may be several messages in a row.
  const start = messages.findLastIndex(({ role }, i) => role === "user" && messages[i - 1]?.role !== "user");
  const index = Math.max(start, 0);
  const before: ChatMessage | undefined = messages[index - 1];
  return before?.role === "system"
    ? messages.with(index - 1, { ...before, content: `${textOf(before)}\n\n${request}` })
    : messages.toSpliced(index, 0, { role: "system", content: request });
}

/**
 * A chat that the template rejects may only have its turns in an order that this model has never seen. The system
 * prompt keeps its role if it can, or the model would read the whole chat again.
 */
function renderLeniently(template: ChatTemplate, chat: Chat): RenderedChat {
  for (const messages of [chat.messages, withOneSystem(chat.messages, !chat.continueFinalMessage)]) {
    try {
      return renderChat(template, { ...chat, messages });
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
    }
  }
  return renderChat(template, { ...chat, messages: alternating(chat.messages) });
}

/** Room that was not asked for, or cannot be had, must not cost the chat all its past. */
function roomForReply(maxTokens: number | undefined, contextLength: number, mayThink: boolean): number {
  const half = Math.ceil(contextLength / 2);
  if (maxTokens === undefined) return Math.min(defaultMaxTokens(mayThink), half);
  return maxTokens < contextLength ? Math.max(maxTokens, 1) : half;
}

const TRIAL: Chat = {
  tools: [{ name: "offered_tool", description: "A tool.", parameters: { type: "object", properties: {} } }],
  messages: [
    { role: "user", content: "Hello" },
    {
      role: "assistant",
      content: "",
      tool_calls: [{ id: "123456789", type: "function", function: { name: "called_tool", arguments: {} } }],
    },
  ],
};

const OTHER_TOOL_FORMS: readonly (readonly [sign: RegExp, name: string])[] = [
  [/<function=/, "Qwen3.5's XML, as <function=name>"],
  [/<\|tool_call_start\|>|List of tools: /, "LFM2's Python, after <|tool_call_start|>"],
];

/** Templates differ too much to be judged by their source, so this looks at what one writes. */
function checkToolSupport(template: ChatTemplate, variables: Chat["variables"]): void {
  const text = renderText(template, { ...TRIAL, variables });
  const refuse = (problem: string): never => {
    const advice = "Use a model such as Granite 4.0, Qwen2.5 or Qwen3, or leave out tools.";
    throw new NextwordError("unsupported", `This model's ${problem}. ${advice}`);
  };
  if (!text.includes("offered_tool")) refuse("chat template has no place for tools");
  if (!/<tool_call>\s*\{"name"/.test(text)) {
    const [, name = "another form"] = OTHER_TOOL_FORMS.find(([sign]) => sign.test(text)) ?? [];
    refuse(`chat template writes tool calls in ${name}, and Nextword holds only <tool_call> JSON`);
  }
  if (template.controlTokens.includes("<tool_call>"))
    refuse("file makes <tool_call> a control token, which a constraint never allows");
}
