import type { Message } from "nextword";
import { Experiment } from "../../elements/state/experiment.ts";
import { randomSeed, samplingOptions } from "../../elements/state/settings.ts";

const LONGEST_REPLY = 512;

/** A conversation with the current model. Another model starts a new one. */
export class Chat extends Experiment {
  messages: Message[] = [];
  #replying?: AbortController;

  get replying(): boolean {
    return this.#replying !== undefined;
  }

  send(content: string): Promise<void> {
    const history: Message[] = [...this.messages, { role: "user", content }];
    const reply: Message = { role: "assistant", content: "" };
    const replying = new AbortController();
    this.messages = [...history, reply];
    this.#replying = replying;
    this.error = undefined;
    this.notify();
    return this.attempt(async (model) => {
      const options = { ...samplingOptions(this.settings), seed: randomSeed(), maxTokens: LONGEST_REPLY };
      try {
        for await (const { delta } of model.stream(history, { ...options, signal: replying.signal })) {
          reply.content += delta;
          this.notify();
        }
      } catch (thrown) {
        if (!replying.signal.aborted) throw thrown;
      } finally {
        if (this.#replying === replying) this.#replying = undefined;
      }
    });
  }

  interrupt(): void {
    this.#replying?.abort();
  }

  clear(): void {
    this.interrupt();
    this.messages = [];
    this.error = undefined;
    this.notify();
  }

  protected inputs(): unknown {
    return undefined;
  }

  protected restart(): void {
    this.clear();
  }
}
