/** What `LanguageModel.create()` gives. */
import { type Message, type Model, NextwordError, type Sampling, type ToolCall } from "nextword";
import { abortable } from "../../shared/abortable.ts";
import { stringifyJson } from "../../shared/json.ts";
import { Queue } from "../../shared/queue.ts";
import { isCut, isLast, type Options, randomId } from "../replies.ts";
import { storeSystemPrompt } from "../system-prompt.ts";
import {
  type Conversation,
  checkOrder,
  countTokens,
  makeRoom,
  messagesOf,
  withTurn,
} from "./conversation.ts";
import { quotaExceeded, toWebError } from "./errors.ts";
import { addHandlerProperty } from "./events.ts";
import type { Host } from "./host.ts";
import { reply } from "./reply.ts";
import { type Input, readConstraint, readInput, type Settings, samplingOf } from "./request.ts";

/** A small model can ask for the same call for ever. */
const MAX_TOOL_ROUNDS = 16;
const OVERFLOW_EVENTS = ["contextoverflow", "quotaoverflow"];

/** All that a clone starts from. */
export interface State {
  host: Host;
  model: Model;
  settings: Settings;
  store: boolean | undefined;
  conversation: Conversation;
  usage: number;
}

export class Session extends EventTarget implements LanguageModel {
  oncontextoverflow: LanguageModel["oncontextoverflow"] = null;
  onquotaoverflow: LanguageModel["onquotaoverflow"] = null;
  readonly #state: State;
  readonly #queue = new Queue(1);
  readonly #destruction = new AbortController();

  /** `signal` destroys the session. */
  constructor(state: State, signal?: AbortSignal) {
    super();
    if (!state) throw new TypeError("Illegal constructor. Call LanguageModel.create().");
    this.#state = { ...state };
    for (const type of OVERFLOW_EVENTS) addHandlerProperty(this, type);
    const ended = this.#destruction.signal;
    state.host.holdUntil(ended);
    signal?.addEventListener("abort", () => this.#destruction.abort(signal.reason), { signal: ended });
  }

  get contextUsage(): number {
    return Math.min(this.#state.usage, this.contextWindow);
  }

  get contextWindow(): number {
    return this.#state.model.info.contextLength;
  }

  get inputUsage(): number {
    return this.contextUsage;
  }

  get inputQuota(): number {
    return this.contextWindow;
  }

  get samplingMode(): LanguageModelSamplingMode {
    return this.#state.settings.mode;
  }

  get temperature(): number {
    return this.#sampling.temperature ?? this.#state.model.info.sampling.temperature ?? 1;
  }

  get topK(): number {
    const { sampling, vocabSize } = this.#state.model.info;
    return this.#sampling.topK || sampling.topK || vocabSize;
  }

  async prompt(input: LanguageModelPrompt, options?: LanguageModelPromptOptions): Promise<string> {
    let text = "";
    await this.#prompt(input, options ?? {}, undefined, (chunk) => {
      text += chunk;
    });
    return text;
  }

  /** The reply does not wait for its reader, since later prompts wait for the reply. */
  promptStreaming(input: LanguageModelPrompt, options?: LanguageModelPromptOptions): ReadableStream<string> {
    this.#signalFor(options?.signal).throwIfAborted();
    const cancelling = new AbortController();
    const stream = new ReadableStream<string>({
      start: (controller) =>
        void this.#prompt(input, options ?? {}, cancelling.signal, (chunk) => controller.enqueue(chunk))
          .then(() => controller.close())
          .catch((error: unknown) => controller.error(error)),
      cancel: () => cancelling.abort(),
    });
    // Programs for Chrome read it with `for await`, which Safari's streams lack.
    stream[Symbol.asyncIterator] ??= (): ReadableStreamAsyncIterator<string> => chunksOf(stream);
    return stream;
  }

  async append(input: LanguageModelPrompt, options?: LanguageModelAppendOptions): Promise<undefined> {
    const signal = this.#signalFor(options?.signal);
    signal.throwIfAborted();
    const { messages } = readInput(input);
    await this.#inTurn(signal, async () => {
      const { model, settings, conversation } = this.#state;
      checkOrder(conversation, messages);
      const templating = { tools: settings.tools, signal };
      const kept = await makeRoom(model, conversation, messages, templating, false);
      await this.#storeOpening(messages, signal);
      await prefill(model, messagesOf(kept, ...messages), templating);
      await this.#become(withTurn(kept, messages), signal, kept !== conversation);
    });
  }

  async measureContextUsage(
    input: LanguageModelPrompt,
    options?: LanguageModelPromptOptions,
  ): Promise<number> {
    const signal = this.#signalFor(options?.signal);
    signal.throwIfAborted();
    const { messages, prefix } = readInput(input);
    const { model, settings, conversation, usage } = this.#state;
    const templating = {
      ...readConstraint(options ?? {}),
      tools: settings.tools,
      continueFinalMessage: prefix,
      signal,
    };
    // A template puts tokens of its own before a chat, so only the growth of the whole is exact.
    const whole = await this.#translated(
      countTokens(model, messagesOf(conversation, ...messages), templating),
    );
    return Math.max(whole - usage, 0);
  }

  measureInputUsage(input: LanguageModelPrompt, options?: LanguageModelPromptOptions): Promise<number> {
    return this.measureContextUsage(input, options);
  }

  async clone(options?: LanguageModelCloneOptions): Promise<LanguageModel> {
    const Class = this.constructor as typeof Session;
    return this.#inTurn(this.#signalFor(options?.signal), async () => new Class(this.#state));
  }

  destroy(): undefined {
    this.#destruction.abort(new DOMException("The session has been destroyed.", "AbortError"));
  }

  get #sampling(): Sampling {
    return samplingOf(this.#state.settings, this.#state.model.info.sampling);
  }

  async #prompt(
    given: LanguageModelPrompt,
    options: LanguageModelPromptOptions,
    cancelled: AbortSignal | undefined,
    write: (chunk: string) => void,
  ): Promise<void> {
    const signal = this.#signalFor(options.signal, cancelled);
    signal.throwIfAborted();
    const input = readInput(given);
    const templating = { ...readConstraint(options), tools: this.#state.settings.tools };
    await this.#inTurn(signal, () => this.#answer(input, { ...templating, signal }, write));
  }

  /** The prompt and its reply join the conversation together, and only once the reply is whole. */
  async #answer(
    { messages, prefix }: Input,
    given: Options & { signal: AbortSignal },
    write: (chunk: string) => void,
  ): Promise<void> {
    const { model } = this.#state;
    const { signal } = given;
    const turn = [...messages];
    checkOrder(this.#state.conversation, turn);
    for (let round = 0; round <= MAX_TOOL_ROUNDS; round++) {
      const options = { ...given, continueFinalMessage: prefix && round === 0 };
      const kept = await makeRoom(model, this.#state.conversation, turn, options, true);
      if (round === 0) await this.#storeOpening(messages, signal);
      const parts = reply(model, messagesOf(kept, ...turn), { ...options, ...this.#sampling });
      let content = options.continueFinalMessage ? (turn.pop() as Message).content : "";
      let thought = "";
      let calls: ToolCall[] = [];
      for await (const part of parts) {
        // Not sooner, so that a prompt which is refused costs no turn.
        if (kept !== this.#state.conversation) await this.#become(kept, signal, true);
        content += part.text;
        thought += part.reasoning ?? "";
        if (part.text) write(part.text);
        if (isLast(part) && isCut(part))
          throw quotaExceeded("The reply was cut short by the end of the context.");
        calls = part.toolCalls ?? [];
      }
      if (calls.length === 0)
        return this.#become(withTurn(kept, [...turn, { role: "assistant", content }]), signal, false);
      const said = { content, ...(thought && { reasoning_content: thought }) };
      turn.push(...(await abortable(this.#runTools(said, calls), [signal])));
    }
    throw new DOMException(
      `The model called tools ${MAX_TOOL_ROUNDS} times over, and gave no reply.`,
      "UnknownError",
    );
  }

  /** A session without initial prompts may get its system message, and shows its tools, with its first input. */
  async #storeOpening(messages: Message[], signal: AbortSignal): Promise<void> {
    const { model, settings, store, conversation } = this.#state;
    if (messagesOf(conversation).length === 0)
      await storeSystemPrompt(model, messages, { store, tools: settings.tools, signal });
  }

  /** The assistant's message with its calls, then their results. */
  async #runTools(
    said: Pick<Message, "content" | "reasoning_content">,
    given: ToolCall[],
  ): Promise<Message[]> {
    const calls = given.map((call) => ({ ...call, id: randomId("call_") }));
    const results = calls.map(async ({ id, name, arguments: input }): Promise<Message> => {
      const result = await this.#state.settings.tools.find((tool) => tool.name === name)?.execute(input);
      const text = typeof result === "string" ? result : stringifyJson(result ?? null);
      return { role: "tool", tool_call_id: id, name, content: text };
    });
    return [{ role: "assistant", ...said, tool_calls: calls }, ...(await Promise.all(results))];
  }

  async #become(conversation: Conversation, signal: AbortSignal, overflowed: boolean): Promise<void> {
    const { model, settings } = this.#state;
    const usage = await countTokens(model, messagesOf(conversation), { tools: settings.tools, signal });
    signal.throwIfAborted();
    Object.assign(this.#state, { conversation, usage });
    if (overflowed) for (const type of OVERFLOW_EVENTS) this.dispatchEvent(new Event(type));
  }

  #signalFor(...signals: (AbortSignal | undefined)[]): AbortSignal {
    const all = [this.#destruction.signal, this.#state.host.signal, ...signals];
    return AbortSignal.any(all.filter((signal) => signal !== undefined));
  }

  #inTurn<Result>(signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    return this.#translated(
      this.#queue.run(signal, async () => {
        signal.throwIfAborted();
        return work();
      }),
    );
  }

  #translated<Result>(work: Promise<Result>): Promise<Result> {
    return work.catch((error: unknown) => {
      const { host, model } = this.#state;
      if (error instanceof NextwordError && error.code === "crashed") host.unload(model);
      throw toWebError(error, "UnknownError");
    });
  }
}

/** Has the model read these messages now. The next prompt finds them in the KV cache. */
export async function prefill(
  model: Model,
  messages: Message[],
  options: Pick<Options, "tools" | "signal">,
): Promise<void> {
  if (messages.length > 0) (await model.createSession(messages, options)).dispose();
}

async function* chunksOf(stream: ReadableStream<string>): AsyncGenerator<string, undefined> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel();
  }
}
