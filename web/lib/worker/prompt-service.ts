/** Turns prompts into tokens. Templates run here, since their cost is up to a downloaded file. */
import type { ChatModel } from "../chat/encode.ts";
import type { Call, Question, WireChat, WirePrompt } from "../protocol.ts";
import { importOnDemand } from "./on-demand.ts";
import { encodePrompt } from "./text.ts";

export class PromptService {
  readonly #model: ChatModel;

  constructor(model: ChatModel) {
    this.#model = model;
  }

  async encodeChat(chat: WireChat, { signal }: Call): Promise<ArrayLike<number> | Question> {
    const { encodeChat } = await importOnDemand("chat");
    signal.throwIfAborted();
    return encodeChat(this.#model, chat);
  }

  countTokens({ prompt }: { prompt: WirePrompt }): number {
    return encodePrompt(this.#model.tokenizer, prompt).length;
  }
}
