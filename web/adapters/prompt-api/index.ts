/// <reference types="dom-chromium-ai" preserve="true" />

/** "nextword/prompt-api": the web's `LanguageModel`, on a model of your choice. */
import { type LoadOptions, type Model, type ModelSource, NextwordError } from "nextword";
import { type Storing, storeSystemPrompt } from "../system-prompt.ts";
import { countTokens, makeRoom } from "./conversation.ts";
import { notSupported, toWebError } from "./errors.ts";
import { Monitor } from "./events.ts";
import { Host } from "./host.ts";
import { PARAMS, readInitialPrompts, readSettings, type Settings } from "./request.ts";
import { prefill, Session, type State } from "./session.ts";

export type NextwordLanguageModel = typeof LanguageModel & {
  /** Ends all sessions, and frees a model that was loaded from a source. One that was passed in stays with its owner. */
  dispose(): void;
};

/**
 * The web's `LanguageModel`, on a chat model of your choice. It sets no global. For TypeScript, install
 * `@types/dom-chromium-ai`.
 *
 * It takes a loaded model, or a source that the first `create()` loads, with no need for a click. That model
 * is freed a minute after its last session is destroyed. The specification leaves the following to each
 * implementation:
 *
 * - Images and audio are "unavailable", and asking for them is a `NotSupportedError`. Any valid language tag
 *   is accepted, since a model's file does not say which languages it knows.
 * - `tools` need a model that calls tools, which `availability()` can tell only once it is loaded. A prompt
 *   may take 16 rounds of calls.
 * - The `samplingMode` "balanced" is `info.sampling`. "predictable" halves its temperature,
 *   "most-predictable" is greedy, and the creative modes add 0.3 and 0.6. The older `topK` and `temperature`
 *   work too.
 * - `responseConstraint` is a JSON schema or a `RegExp` that the whole reply matches, any `prefix` included.
 *   The model is shown a schema, but not a `RegExp`.
 * - A model thinks if its template says so, but only the answer is returned and kept.
 * - Usage counts tokens, with those of the chat template. `contextWindow` is the model's `contextLength`.
 * - A reply is assured a quarter of the room that the initial prompts and the new prompt leave, up to 1,024
 *   tokens. If it has less, the oldest turns are dropped until half of that room is free, and
 *   `contextoverflow` fires.
 * - A reply that reaches the context's end fails with a `QuotaExceededError`, as in Chrome, and the session
 *   does not keep it.
 */
export function createLanguageModel(
  source: Model | ModelSource,
  { store, ...options }: LoadOptions & Storing = {},
): NextwordLanguageModel {
  const host = new Host(source, Object.keys(options).length > 0 ? options : undefined);
  class LanguageModel extends Session {
    static async create(given?: LanguageModelCreateOptions): Promise<Session> {
      const holding = new AbortController();
      host.holdUntil(holding.signal);
      try {
        const state = await open(host, given ?? {}, store);
        given?.signal?.throwIfAborted();
        return new LanguageModel(state, given?.signal);
      } catch (error) {
        throw toWebError(error, "OperationError");
      } finally {
        holding.abort();
      }
    }

    static availability(given?: LanguageModelCreateCoreOptions): Promise<Availability> {
      return availability(host, given ?? {});
    }

    static async params(): Promise<LanguageModelParams> {
      return { ...PARAMS };
    }

    static dispose(): void {
      host.dispose();
    }
  }
  return LanguageModel as unknown as NextwordLanguageModel;
}

async function availability(host: Host, options: LanguageModelCreateCoreOptions): Promise<Availability> {
  const settings = readSettings(options);
  if (settings.lacking) return "unavailable";
  try {
    const found = await host.availability();
    if (found === "available" && host.loaded) await checkTemplate(host.loaded, settings);
    return found;
  } catch (error) {
    if (!(error instanceof NextwordError) || error.code === "invalid-argument")
      throw toWebError(error, "UnknownError");
    // Only a failure that may pass is an error.
    if (error.code === "network") throw new DOMException(error.message, "UnknownError");
    return "unavailable";
  }
}

async function open(host: Host, options: LanguageModelCreateOptions, store?: boolean): Promise<State> {
  const settings = readSettings(options);
  const pinned = readInitialPrompts(options.initialPrompts);
  const signal = AbortSignal.any([host.signal, ...(options.signal ? [options.signal] : [])]);
  signal.throwIfAborted();
  const monitor = new Monitor(signal);
  options.monitor?.(monitor as CreateMonitor);
  if (settings.lacking) throw notSupported(`The model reads and writes only text, not ${settings.lacking}.`);
  // Listeners may be added after the call returns.
  await undefined;
  monitor.report(0);
  const model = await host.load(monitor, signal);
  monitor.report(1);

  await checkTemplate(model, settings);
  const templating = { tools: settings.tools, signal };
  const conversation = await makeRoom(model, { pinned, turns: [] }, [], templating, false);
  await storeSystemPrompt(model, pinned, { ...templating, store });
  await prefill(model, pinned, templating);
  return { host, model, settings, store, conversation, usage: await countTokens(model, pinned, templating) };
}

/** Fails unless the model can chat, and call the tools if there are any. */
async function checkTemplate(model: Model, { tools }: Settings): Promise<void> {
  await model.countTokens([{ role: "user", content: "Hello" }], { tools });
}
