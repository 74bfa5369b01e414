/** What the adapters' replies have in common. */
import type { Constraining, Generating, Model, Prompt, Result, Step, Templating } from "nextword";
import { isRecord } from "../shared/json.ts";
import { type Storing, storeSystemPrompt } from "./system-prompt.ts";

export type Options = Generating & Templating & Constraining & Storing;

/** Part of a reply, or all of it. The last part has the finish reason, the usage and the calls. */
export type Part = Pick<Result, "text" | "reasoning" | "steps"> &
  Partial<Pick<Result, "finishReason" | "usage" | "toolCalls">> & {
    /** In a stream, the thought's tokens so far. */
    thoughtTokens?: number;
  };

export type LastPart = Part & Pick<Result, "finishReason" | "usage">;

export function isLast(part: Part): part is LastPart {
  return part.finishReason !== undefined;
}

export function isCut({ finishReason }: Part): boolean {
  return finishReason !== "eos" && finishReason !== "stop";
}

export function isThought(step: Step): boolean {
  return step.reasoningDelta !== undefined;
}

export function reasoningTokensOf(part: LastPart): number {
  return part.thoughtTokens ?? part.steps.filter(isThought).length;
}

/** Most templates know only on and off. Those that know degrees read `reasoning_effort`. */
export function withEffort(effort: string | undefined, variables?: Record<string, unknown>): Templating {
  if (effort === undefined) return { templateVariables: variables };
  return {
    templateVariables: { enable_thinking: effort !== "none", reasoning_effort: effort, ...variables },
  };
}

/** Users of these clients expect no limit unless they set one. Dropping turns needs one, to know how many. */
export function withDefaultLimit({ info }: Model, options: Options): Options {
  const limit = options.overflow === "drop-oldest" ? Math.ceil(info.contextLength / 4) : info.contextLength;
  return { ...options, maxTokens: options.maxTokens ?? limit };
}

/** Acts on `store`, and gives the options that are left for the library. */
async function afterStoring(model: Model, prompt: Prompt, given: Options): Promise<Options> {
  const { store: _, ...options } = given;
  await storeSystemPrompt(model, prompt, given);
  return options;
}

export async function wholeReply(model: Model, prompt: Prompt, options: Options): Promise<Result> {
  return model.generate(prompt, await afterStoring(model, prompt, options));
}

export async function* streamParts(model: Model, prompt: Prompt, given: Options): AsyncGenerator<Part> {
  const options = await afterStoring(model, prompt, given);
  // With no token to make there is no step, and so nothing to carry the usage.
  if (options.maxTokens === 0) return yield await model.generate(prompt, options);
  let thoughtTokens = 0;
  for await (const step of model.stream(prompt, options)) {
    const { delta: text, reasoningDelta: reasoning, finishReason, usage, toolCalls } = step;
    if (isThought(step)) thoughtTokens++;
    yield { text, reasoning, steps: [step], finishReason, usage, toolCalls, thoughtTokens };
  }
}

/**
 * Waits for the first item, so that a request which cannot be served fails before its stream starts.
 * The model then works only as fast as the stream is read, and stops when it is cancelled.
 */
export async function toStream<Item>(items: AsyncGenerator<Item>): Promise<ReadableStream<Item>> {
  let first: IteratorResult<Item> | undefined = await items.next();
  return new ReadableStream<Item>({
    async pull(controller): Promise<void> {
      const next = first ?? (await items.next());
      first = undefined;
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: async () => void (await items.return(undefined)),
  });
}

export function randomId(prefix: string): string {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return prefix + Array.from(bytes, (byte) => (byte % 36).toString(36)).join("");
}

/** vLLM and llama.cpp turn top-k off with -1, and the library with 0. */
export function topKOf<Given>(topK: Given): Given | number {
  return topK === -1 ? 0 : topK;
}

/** Both clients have a description beside the schema, which is meant for the model too. */
export function described(schema: object, description: unknown): object {
  return description && isRecord(schema) ? { ...schema, description } : schema;
}

/** Both clients allow any integer. */
export function seedOf(seed: number): number {
  return Number.isInteger(seed) ? seed >>> 0 : seed;
}
