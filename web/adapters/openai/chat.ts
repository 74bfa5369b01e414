/** POST /chat/completions */
import type { Constraint, Message, MessageContent, Step, Templating, Tool } from "nextword";
import { parseJson, stringifyJson } from "../../shared/json.ts";
import { described, isLast, type Part, randomId, withEffort } from "../replies.ts";
import { finishReasonOf, finite, type Job, listedSteps } from "./endpoint.ts";
import { RequestError, unsupported } from "./errors.ts";
import { type Body, flag, listOf, readSettings, topLogprobsOf, withoutNulls } from "./parameters.ts";

const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

export function chatJob(body: Body): Job {
  const { messages, tools, tool_choice, parallel_tool_calls, response_format, ...others } = body;
  const { logprobs, top_logprobs = 0, store, modalities = ["text"], ...more } = others;
  const { reasoning_effort, chat_template_kwargs, ...rest } = more;
  if (store) throw unsupported("store");
  if (String(modalities) !== "text") throw unsupported("modalities", " other than text");
  const listsLogprobs = flag(logprobs, "logprobs");
  if (top_logprobs && !listsLogprobs)
    throw new RequestError("top_logprobs needs logprobs: true.", "top_logprobs");
  const settings = readSettings(rest);

  const logprobsOf = (part: Part): object | null =>
    listsLogprobs ? { content: listedSteps(part).map(describeStep), refusal: null } : null;
  const started = new Set<number>();
  return {
    ...settings,
    options: {
      topLogprobs: topLogprobsOf(top_logprobs, "top_logprobs"),
      constraint: response_format === undefined ? undefined : readFormat(response_format),
      ...readTools(tools ?? [], tool_choice),
      parallelToolCalls: flag(parallel_tool_calls ?? true, "parallel_tool_calls"),
      ...settings.options,
      ...readThinking(reasoning_effort, chat_template_kwargs, settings.options),
    },
    prompts: [
      listOf(messages, "messages").map((message, index) => readMessage(message, `messages[${index}]`)),
    ],
    id: randomId("chatcmpl-"),
    objects: ["chat.completion", "chat.completion.chunk"],

    whole(result) {
      const calls = callsOf(result);
      const said =
        calls.length > 0 ? { content: result.text || null, tool_calls: calls } : { content: result.text };
      const message = { role: "assistant", ...said, reasoning_content: result.reasoning, refusal: null };
      return { message, logprobs: logprobsOf(result), finish_reason: finishReasonOf(result) };
    },

    chunks(part, index) {
      const chunks: object[] = [];
      const add = (delta: object, more?: object): number =>
        chunks.push({ delta, logprobs: null, finish_reason: null, ...more });
      if (!started.has(index)) add({ role: "assistant", content: "", refusal: null });
      started.add(index);
      if (part.reasoning) add({ reasoning_content: part.reasoning });
      if (part.text || (listsLogprobs && listedSteps(part).length > 0))
        add({ content: part.text }, { logprobs: logprobsOf(part) });
      for (const [place, call] of callsOf(part).entries()) add({ tool_calls: [{ index: place, ...call }] });
      if (isLast(part)) add({}, { finish_reason: finishReasonOf(part) });
      return chunks;
    },
  };
}

/** Clients send earlier replies back whole, with fields such as `parsed` and `annotations` that say nothing new. */
function readMessage(given: unknown, path: string): Message<MessageContent> {
  const message = withoutNulls(given, path);
  const { role, content = message.refusal, name, tool_call_id, tool_calls, reasoning_content } = message;
  for (const field of ["audio", "function_call"]) if (field in message) throw unsupported(`${path}.${field}`);
  return {
    role: role === "developer" ? "system" : role,
    content: Array.isArray(content)
      ? content.map((part, index) => readPart(part, `${path}.content[${index}]`))
      : content,
    name,
    tool_call_id,
    reasoning_content,
    tool_calls: Array.isArray(tool_calls)
      ? tool_calls.map((call, index) => readCall(call, `${path}.tool_calls[${index}]`))
      : tool_calls,
  } as Message<MessageContent>;
}

function readPart(given: unknown, path: string): object {
  const { type, text, refusal } = withoutNulls(given, path);
  if (type !== "text" && type !== "refusal") throw unsupported(path, `: it is of type ${type}, not text`);
  return { type: "text", text: text ?? refusal };
}

/** Templates take arguments as an object. */
function readCall(given: unknown, path: string): object {
  const { name, arguments: json } = functionIn(given, path);
  try {
    return { id: (given as Body).id ?? undefined, name, arguments: parseJson((json || "{}") as string) };
  } catch {
    throw new RequestError(`${path}.function.arguments must be a string of JSON.`, "messages");
  }
}

function functionIn(given: unknown, path: string): Body {
  const { type = "function", function: inner } = withoutNulls(given, path);
  if (type !== "function") throw unsupported(path, ` of type ${type}`);
  return withoutNulls(inner, `${path}.function`);
}

function readTools(given: unknown, choice: unknown): Pick<Templating, "tools" | "toolChoice"> {
  if (!Array.isArray(given)) throw new RequestError("tools must be a list.", "tools", "invalid_type");
  const tools = given.map((tool, index) => {
    const { name, description, parameters } = functionIn(tool, `tools[${index}]`);
    const none = { type: "object", properties: {}, additionalProperties: false };
    return { name, description, parameters: parameters ?? none } as Tool;
  });
  if (typeof choice !== "object") return { tools, toolChoice: choice as Templating["toolChoice"] };
  const { type, allowed_tools } = choice as Body;
  if (type !== "allowed_tools")
    return { tools, toolChoice: { name: functionIn(choice, "tool_choice").name as string } };
  const allowed = withoutNulls(allowed_tools, "tool_choice.allowed_tools");
  const names = listOf(allowed.tools, "tool_choice.allowed_tools.tools").map(
    (tool) => functionIn(tool, "tool_choice").name,
  );
  return {
    tools: tools.filter(({ name }) => names.includes(name)),
    toolChoice: allowed.mode as "auto" | "required",
  };
}

function readThinking(effort: unknown, kwargs: unknown, { templateVariables }: Templating): Templating {
  if (effort !== undefined && !EFFORTS.includes(effort as string))
    throw new RequestError(`reasoning_effort must be one of ${EFFORTS.join(", ")}.`, "reasoning_effort");
  return withEffort(effort as string | undefined, {
    ...withoutNulls(kwargs ?? {}, "chat_template_kwargs"),
    ...withoutNulls(templateVariables ?? {}, "nextword.templateVariables"),
  });
}

function readFormat(given: unknown): Constraint | undefined {
  const { type, json_schema } = withoutNulls(given, "response_format");
  if (type === "text") return undefined;
  if (type === "json_object") return { jsonSchema: { type: "object" } };
  if (type !== "json_schema") throw unsupported("response_format", ` of type ${type}`);
  const { schema = { type: "object" }, description } = withoutNulls(
    json_schema,
    "response_format.json_schema",
  );
  return { jsonSchema: described(schema as object, description) };
}

function callsOf(part: Part): object[] {
  return (part.toolCalls ?? []).map(({ name, arguments: args }) => ({
    id: randomId("call_"),
    type: "function",
    function: { name, arguments: stringifyJson(args) },
  }));
}

function describeStep(step: Step): object {
  const describe = ({ text, bytes, logprob }: Step["topLogprobs"][number]): object => ({
    token: text,
    logprob: finite(logprob),
    bytes: [...bytes],
  });
  return { ...describe(step), top_logprobs: step.topLogprobs.map(describe) };
}
