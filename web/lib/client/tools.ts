/** Tool calls in the form that Qwen and Granite write: <tool_call>, a line of JSON, </tool_call>. */
import type { Calls } from "../constraint/compile.ts";
import { invalid } from "../errors.ts";
import type { Constraint, Result, Step, Templating, Tool, ToolCall } from "../types.ts";
import { type Check, isRecord, listOf, rule, type Schema } from "./checks.ts";
import { plainConstraint, plainSchema } from "./constraints.ts";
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
      parameters: plainSchema(parameters) as object,
    })),
    "tools",
  );
}

export function callsConstraint(
  tools: readonly Tool[],
  { toolChoice = "auto", parallelToolCalls = true }: Templating,
  given: Constraint | undefined,
): { calls: Omit<Calls, "otherwise"> & { otherwise: object | undefined } } {
  const only = typeof toolChoice === "object" ? toolChoice.name : undefined;
  const bodies = tools
    .filter(({ name }) => name === (only ?? name))
    .map(({ name, parameters }) => ({
      before: `\n{"name": "${name}", "arguments": `,
      jsonSchema: { type: "object", ...parameters },
      after: "}\n",
    }));
  const otherwise = given && plainConstraint(given);
  const required = toolChoice !== "auto";
  return {
    calls: { open: OPEN, close: CLOSE, required, many: parallelToolCalls && !only, bodies, otherwise },
  };
}

/** Leaves the calls out of the steps' deltas, and gives them with the last step. */
function callTaker(): (step: Step) => Step {
  let unprinted = "";
  let calling = false;
  return (step) => {
    unprinted += step.delta;
    let delta = "";
    if (!calling) {
      const start = unprinted.search(`\n?${OPEN}`);
      calling = start >= 0;
      delta = unprinted.slice(0, calling ? start : step.finishReason ? undefined : possibleStart(unprinted));
      unprinted = unprinted.slice(delta.length);
    }
    const toolCalls = calling && step.finishReason ? parseCalls(unprinted) : [];
    return Object.assign(step, { delta }, toolCalls.length > 0 && { toolCalls });
  };
}

/** Where the ending begins that may yet grow into the start of a call. */
function possibleStart(text: string): number {
  let start = Math.max(text.length - OPEN.length, 0);
  while (!`\n${OPEN}`.startsWith(text.slice(start)) && !OPEN.startsWith(text.slice(start))) start++;
  return start;
}

/** A string in JSON holds no line break, so the arguments cannot spell a call's end. One that a limit cut off is left out. */
function parseCalls(text: string): ToolCall[] {
  const calls = text.split(`\n${CLOSE}`).slice(0, -1);
  return calls.map((call) => JSON.parse(call.slice(call.indexOf("{"))));
}

export function withCalls<Finished extends Result>(result: Finished): Finished {
  const take = callTaker();
  const steps = result.steps.map(take);
  const toolCalls = steps.at(-1)?.toolCalls;
  return {
    ...result,
    steps,
    text: steps.map(({ delta }) => delta).join(""),
    ...(toolCalls && { toolCalls }),
  };
}

export async function* followCalls(steps: AsyncIterable<Step>): AsyncIterable<Step> {
  const take = callTaker();
  for await (const step of steps) yield take(step);
}
