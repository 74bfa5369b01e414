import type { FinishReason, Model } from "nextword";
import { formatCount } from "../../elements/format.ts";
import { Job } from "../../elements/state/job.ts";
import type { ModelChoice } from "../../elements/state/model-choice.ts";
import { Collection } from "../work/collection.ts";
import { plainText } from "../work/draft.ts";
import {
  CONVERSATION,
  type Conversation,
  messagesOf,
  type Reply,
  showing,
  type Turn,
} from "./conversation.ts";
import { chatPrompts } from "./prompts.ts";
import { ChatSliders } from "./sliders.ts";
import { TabDraft } from "./tab-draft.ts";

export const LONGEST_REPLY = 512;
/** A message must leave this many tokens of the context for its reply. */
const SHORTEST_REPLY = 32;
const FITTING = { overflow: "drop-oldest", maxTokens: LONGEST_REPLY } as const;

const UNSENT = plainText("chat-unsent", "Unsent message");

/** Early turns can be left out of a prompt, but its last message cannot. */
async function checkFits(model: Model, content: string, signal: AbortSignal): Promise<void> {
  const tokens = await model.countTokens([{ role: "user", content }], { signal });
  signal.throwIfAborted();
  const room = model.info.contextLength - SHORTEST_REPLY;
  if (tokens <= room) return;
  throw new Error(
    `This message takes ${formatCount(tokens)} tokens, and the model has room for ${formatCount(room)}. ` +
      "Shorten it, or choose a model with a longer context.",
  );
}

function cutBy(reason: FinishReason | undefined): Reply["cut"] {
  if (reason === undefined) return "stopped";
  return reason === "length" || reason === "context-full" ? reason : undefined;
}

/** The open conversation, which goes on with whichever model is in use. */
export class Chat extends Job {
  readonly conversations = new Collection<Conversation>(CONVERSATION, this);
  readonly sliders: ChatSliders;
  readonly unsent = new TabDraft(UNSENT);
  /** Set while the last reply is being written. The chat is also busy while it checks a message. */
  #writing?: AbortSignal;

  constructor(models: ModelChoice) {
    const sliders = new ChatSliders(models);
    super({ models, setup: sliders });
    this.sliders = sliders;
  }

  get turns(): readonly Turn[] {
    return this.conversations.value?.turns ?? [];
  }

  get replying(): boolean {
    return this.#writing?.aborted === false;
  }

  /** A message that is refused stays unsent. */
  async send(): Promise<void> {
    const typed = this.unsent.text;
    const message = typed.trim();
    if (!message) return;
    await this.perform(async (model, signal) => {
      await checkFits(model, message, signal);
      const turn = { message, replies: [this.#emptyReply()], shown: 0 };
      this.conversations.write({ turns: [...this.turns, turn] });
      if (this.unsent.text.startsWith(typed)) this.unsent.write(this.unsent.text.slice(typed.length));
      await this.#writeOn(model, signal);
    });
  }

  /** Goes on with the last reply. */
  continue(): Promise<void> {
    return this.perform((model, signal) => this.#writeOn(model, signal));
  }

  /** Writes another reply to the last message, and keeps the earlier ones. */
  retry(): Promise<void> {
    return this.perform(async (model, signal) => {
      await checkFits(model, this.#lastTurn.message, signal);
      const kept = this.#lastTurn.replies.filter(({ text, reasoning, later }) => text || reasoning || later);
      this.#changeTurn({ replies: [...kept, this.#emptyReply()], shown: kept.length });
      await this.#writeOn(model, signal);
    });
  }

  /** Picks among the replies to one message. */
  show(index: number, shown: number): void {
    if (!this.busy) this.conversations.write({ turns: showing(this.turns, index, shown) });
  }

  async #writeOn(model: Model, signal: AbortSignal): Promise<void> {
    const { replies, shown } = this.#lastTurn;
    const { name } = this.context.models.current;
    let { text, reasoning, models } = replies[shown];
    const begun = Boolean(text || reasoning);
    if (models.at(-1) !== name) models = begun ? [...models, name] : [name];
    const messages = messagesOf(this.turns);
    const prompting = { continueFinalMessage: begun, signal };
    const { sampling } = this.sliders;
    this.#writing = signal;
    this.notify();
    try {
      const length = await model.countTokens(messages, prompting);
      await chatPrompts.read(model, this.conversations.openId, messages, { ...prompting, ...FITTING });
      for await (const step of model.stream(messages, { ...prompting, ...FITTING, ...sampling })) {
        signal.throwIfAborted();
        text += step.delta;
        if (step.reasoningDelta) reasoning = (reasoning ?? "") + step.reasoningDelta;
        const forgot = step.usage && step.usage.promptTokens < length;
        this.#changeReply({ text, reasoning, models, cut: cutBy(step.finishReason), forgot });
      }
      // The reply is stored too, so that the first turn after a reload reads only its message. That turn meets any failure.
      const next = messagesOf([...this.turns, { message: "", replies: [this.#emptyReply()], shown: 0 }]);
      chatPrompts.read(model, this.conversations.openId, next, FITTING).catch(() => undefined);
    } catch (thrown) {
      if (!signal.aborted) this.#changeReply({ ...this.#lastTurn.replies[shown], cut: "failed" });
      throw thrown;
    } finally {
      if (this.#writing === signal) this.#writing = undefined;
    }
  }

  #emptyReply(): Reply {
    return { text: "", models: [this.context.models.current.name], cut: "stopped" };
  }

  get #lastTurn(): Turn {
    return this.turns[this.turns.length - 1];
  }

  #changeTurn(change: Partial<Turn>): void {
    this.conversations.write({ turns: this.turns.with(-1, { ...this.#lastTurn, ...change }) });
  }

  #changeReply(reply: Reply): void {
    const { replies, shown } = this.#lastTurn;
    this.#changeTurn({ replies: replies.with(shown, reply) });
  }
}
