/** "nextword/ai-sdk": a language model for the AI SDK. */
import type {
  LanguageModelV3,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
} from "@ai-sdk/provider";
import type { LoadOptions, Model, ModelSource } from "nextword";
import { stringifyJson } from "../../shared/json.ts";
import { LazyModel } from "../lazy-model.ts";
import {
  isCut,
  isLast,
  type LastPart,
  type Part,
  randomId,
  reasoningTokensOf,
  streamParts,
  toStream,
  wholeReply,
} from "../replies.ts";
import { type Request, readCall } from "./request.ts";

export interface NextwordLanguageModel extends LanguageModelV3 {
  /** Frees a model that was loaded from a source. One that was passed in stays with its owner. */
  dispose(): void;
}

/** In the order in which a model writes them. */
const KINDS = ["reasoning", "text"] as const;

/**
 * A language model for the AI SDK, which is tested with version 6. It takes a loaded model, or a source that
 * the first call loads.
 *
 * - `providerOptions.nextword` takes any option of `generate`, and `store`, which keeps the system prompt and
 *   the tools on the device.
 * - A setting that cannot be honoured gives a warning, and a file in the prompt an error.
 * - A thought comes as a reasoning part. Version 7's `reasoning` setting turns thinking off with "none", and
 *   on with any degree. In version 6, pass `thinking` as a provider option.
 * - Replies, schemas and default settings are as for `createFetch` of "nextword/openai".
 */
export function nextword(model: Model | ModelSource, options?: LoadOptions): NextwordLanguageModel {
  const lazy = new LazyModel(model, options);
  return {
    specificationVersion: "v3",
    provider: "nextword",
    modelId: lazy.id,
    // Otherwise the SDK would download a linked file, only for it to be refused.
    supportedUrls: { "*/*": [/^/] },
    dispose: () => lazy.dispose(),

    async doGenerate(call) {
      const model = await lazy.get(call.abortSignal);
      const { prompt, options, warnings } = readCall(model, call);
      const result = await wholeReply(model, prompt, options);
      const texts = KINDS.flatMap((type) => (result[type] ? [{ type, text: result[type] }] : []));
      return { content: [...texts, ...callsOf(result)], ...outcomeOf(result), warnings };
    },

    async doStream(call) {
      const model = await lazy.get(call.abortSignal);
      return { stream: await toStream(events(model, readCall(model, call))) };
    },
  };
}

async function* events(
  model: Model,
  { prompt, options, warnings }: Request,
): AsyncGenerator<LanguageModelV3StreamPart> {
  let started = false;
  let open: (typeof KINDS)[number] | undefined;
  for await (const part of streamParts(model, prompt, options)) {
    if (!started) yield { type: "stream-start", warnings };
    started = true;
    for (const kind of KINDS) {
      const delta = part[kind];
      if (!delta) continue;
      if (open && open !== kind) yield { type: `${open}-end`, id: open };
      if (open !== kind) yield { type: `${kind}-start`, id: kind };
      open = kind;
      yield { type: `${kind}-delta`, id: kind, delta };
    }
    if (!isLast(part)) continue;
    if (open) yield { type: `${open}-end`, id: open };
    for (const call of callsOf(part)) {
      yield { type: "tool-input-start", id: call.toolCallId, toolName: call.toolName };
      yield { type: "tool-input-delta", id: call.toolCallId, delta: call.input };
      yield { type: "tool-input-end", id: call.toolCallId };
      yield call;
    }
    yield { type: "finish", ...outcomeOf(part) };
  }
}

function callsOf(part: Part): LanguageModelV3ToolCall[] {
  return (part.toolCalls ?? []).map((call) => ({
    type: "tool-call",
    toolCallId: randomId("call_"),
    toolName: call.name,
    input: stringifyJson(call.arguments),
  }));
}

function outcomeOf(part: LastPart): Pick<LanguageModelV3GenerateResult, "finishReason" | "usage"> {
  const { finishReason: raw, toolCalls } = part;
  const { promptTokens, cachedTokens, newTokens } = part.usage;
  const reasoning = reasoningTokensOf(part);
  return {
    finishReason: { unified: isCut(part) ? "length" : toolCalls ? "tool-calls" : "stop", raw },
    usage: {
      inputTokens: {
        total: promptTokens,
        noCache: promptTokens - cachedTokens,
        cacheRead: cachedTokens,
        cacheWrite: undefined,
      },
      outputTokens: { total: newTokens, text: newTokens - reasoning, reasoning },
    },
  };
}
