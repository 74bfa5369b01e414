/** POST /completions */
import type { Prompt } from "nextword";
import { type Part, randomId } from "../replies.ts";
import { finishReasonOf, finite, type Job, listedSteps } from "./endpoint.ts";
import { RequestError, unsupported } from "./errors.ts";
import { type Body, flag, listOf, MAX_CHOICES, readSettings, topLogprobsOf } from "./parameters.ts";

/** OpenAI's default for this endpoint. */
const DEFAULT_MAX_TOKENS = 16;

export function completionJob({ prompt, logprobs, echo, best_of, suffix, ...rest }: Body): Job {
  const settings = readSettings(rest);
  const prompts = readPrompts(prompt);
  const echoes = flag(echo, "echo");
  if (suffix) throw unsupported("suffix");
  if (best_of !== undefined && best_of !== settings.n) throw unsupported("best_of", " other than n");
  if (echoes && (logprobs !== undefined || prompts.some((each) => typeof each !== "string")))
    throw unsupported("echo", " with logprobs or with a prompt of tokens");
  if (prompts.length * settings.n > MAX_CHOICES)
    throw new RequestError(`A request may have ${MAX_CHOICES} choices in all.`, "prompt");

  /** For each choice that has begun, the length of its prompt and its text so far. */
  const offsets = new Map<number, number>();
  const choice = (part: Part, index: number): object => {
    const own = prompts[Math.floor(index / settings.n)];
    const before = typeof own === "string" ? own : "";
    const text = echoes && !offsets.has(index) ? before + part.text : part.text;
    const offset = offsets.get(index) ?? before.length;
    offsets.set(index, offset + part.text.length);
    const listed = logprobs === undefined ? null : logprobsOf(part, offset);
    return { text, logprobs: listed, finish_reason: finishReasonOf(part) };
  };
  return {
    ...settings,
    options: {
      maxTokens: DEFAULT_MAX_TOKENS,
      topLogprobs: topLogprobsOf(logprobs ?? 0, "logprobs"),
      ...settings.options,
    },
    prompts,
    id: randomId("cmpl-"),
    objects: ["text_completion", "text_completion"],
    whole: choice,
    chunks: (part, index) => [choice(part, index)],
  };
}

function readPrompts(given: unknown): Prompt[] {
  if (typeof given === "string") return [given];
  const list = listOf(given, "prompt");
  return (typeof list[0] === "number" ? [list] : list) as Prompt[];
}

function logprobsOf(part: Part, start: number): object {
  const steps = listedSteps(part);
  let offset = start;
  return {
    tokens: steps.map(({ text }) => text),
    token_logprobs: steps.map(({ logprob }) => finite(logprob)),
    // The token that was drawn is always listed.
    top_logprobs: steps.map((step) =>
      Object.fromEntries([...step.topLogprobs, step].map(({ text, logprob }) => [text, finite(logprob)])),
    ),
    text_offset: steps.map(({ delta }) => {
      offset += delta.length;
      return offset - delta.length;
    }),
  };
}
