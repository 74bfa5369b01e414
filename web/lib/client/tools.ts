/** Tool calls in the form that Qwen and Granite write: <tool_call>, a line of JSON, </tool_call>. */

import { isRecord, parseJson } from "../../shared/json.ts";
import type { Calls } from "../constraint/compile.ts";
import { invalid } from "../errors.ts";
import type { Result, Step, Templating, Tool, ToolCall } from "../types.ts";
import { type Check, listOf, rule, type Schema } from "./checks.ts";
import { plainSchema } from "./constraints.ts";
import { promptData } from "./prompt-data.ts";

const OPEN = "<tool_call>";
const CLOSE = "</tool_call>";

const tool: Check = rule(
  "{ name, description, parameters }, with a name of letters, digits and _ . : -",
  (v) =>
    isRecord(v) &&
    typeof v.name === "string" &&
    /^[\p{L}\p{N}_.:-]+$/u.test(v.name) &&
    typeof (v.description ?? "") === "string" &&
    (isRecord(v.parameters) || typeof v.parameters === "function"),
);

export const toolOptions: Schema<Pick<Templating, "tools" | "toolChoice">> = {
  tools: listOf(tool),
  toolChoice: rule('"auto", "required", "none" or { name }', (v) =>
    isRecord(v) ? typeof v.name === "string" : v === "auto" || v === "required" || v === "none",
  ),
};

/** The tools that the prompt lists, as plain data. */
export function offeredTools({ tools = [], toolChoice = "auto" }: Templating): Tool[] {
  const names = new Set(tools.map(({ name }) => name));
  if (names.size < tools.length) throw invalid("Two tools have the same name.");
  if (
    typeof toolChoice === "object"
      ? !names.has(toolChoice.name)
      : toolChoice === "required" && names.size === 0
  )
    throw invalid(`toolChoice is ${JSON.stringify(toolChoice)}, but tools has no such tool.`);
  if (toolChoice === "none") return [];
  return promptData(
    tools.map(({ name, description, parameters }) => ({
      name,
      description,
      // Each is made only when it is counted, so that the work stops at the limit.
      parameters: { toJSON: () => plainSchema(parameters) },
    })),
    "tools",
  );
}

export function callsConstraint(
  tools: readonly Tool[],
  { toolChoice = "auto", parallelToolCalls = true }: Templating,
  otherwise: object | undefined,
): { calls: Omit<Calls, "otherwise"> & { otherwise: object | undefined } } {
  const only = typeof toolChoice === "object" ? toolChoice.name : undefined;
  const bodies = tools
    .filter(({ name }) => name === (only ?? name))
    .map(({ name, parameters }) => ({
      before: `\n{"name": "${name}", "arguments": `,
      jsonSchema: { type: "object", ...parameters },
      after: "}\n",
    }));
  const required = toolChoice !== "auto";
  return {
    calls: { open: OPEN, close: CLOSE, required, many: parallelToolCalls && !only, bodies, otherwise },
  };
}

/** What takes the calls out of a result, and out of a stream. */
export interface CallReaders {
  finish<Finished extends Result>(result: Finished): Finished;
  follow(steps: AsyncIterable<Step>): AsyncIterable<Step>;
}

/** Under a caller's constraint, no text comes before a call. */
export function callReaders(textMayLead: boolean): CallReaders {
  return {
    finish(result) {
      const steps = result.steps.map(callTaker(textMayLead));
      const toolCalls = steps.at(-1)?.toolCalls;
      return { ...result, text: steps.map(({ delta }) => delta).join(""), ...(toolCalls && { toolCalls }) };
    },
    async *follow(steps) {
      const take = callTaker(textMayLead);
      for await (const step of steps) yield take(step);
    },
  };
}

/** Takes the calls out of the steps' deltas, and gives them with the last step. */
function callTaker(textMayLead: boolean): (step: Step) => Step {
  let text = "";
  let printed = 0;
  let calling = false;
  return (step) => {
    text += step.delta;
    step.delta = "";
    if (!calling) {
      const start = text.search(textMayLead ? `\n?${OPEN}` : `^${OPEN}`);
      calling = start >= 0;
      step.delta = text.slice(printed, calling ? start : step.finishReason ? undefined : possibleStart(text));
      printed += step.delta.length;
    }
    const toolCalls = calling && step.finishReason ? parseCalls(text.slice(printed)) : [];
    // The constraint closes a call that runs out of room. It looks whole, with arguments that the model never chose.
    if (step.finishReason !== "eos" && step.finishReason !== "stop") toolCalls.pop();
    if (toolCalls.length > 0) step.toolCalls = toolCalls;
    return step;
  };
}

/** Where the ending begins that may yet grow into the start of a call. */
function possibleStart(text: string): number {
  let start = Math.max(text.length - OPEN.length, 0);
  while (!`\n${OPEN}`.startsWith(text.slice(start)) && !OPEN.startsWith(text.slice(start))) start++;
  return start;
}

/** A string in JSON holds no line break, so the arguments cannot spell a call's end. One that a stop string cut is left out. */
function parseCalls(text: string): ToolCall[] {
  const calls = text.split(`\n${CLOSE}`).slice(0, -1);
  return calls.map((call) => parseJson(call.slice(call.indexOf("{"))) as ToolCall);
}
