import type { Model } from "nextword";
import { Store, toError } from "../state/store.ts";

/** Keeps one suggestion for the text before the caret. The latest text wins. */
export class Suggester extends Store {
  /** What Tab would insert. Empty when there is nothing to offer. */
  suggestion = "";
  error?: Error;
  #model?: Model;
  #text?: string;
  #request?: AbortController;

  /** Without a model or a text there is no suggestion. */
  follow(model: Model | undefined, text: string | undefined): void {
    if (model === this.#model && text === this.#text) return;
    const rest = model === this.#model ? this.#restAfter(text) : "";
    this.#model = model;
    this.#text = text;
    this.#show(rest);
    if (model && text?.trim() && !rest) void this.#ask(model, text);
  }

  /** Nothing more is offered until the text changes. */
  dismiss(): void {
    this.#show("");
  }

  /** Someone who types along a suggestion keeps the rest of it. */
  #restAfter(text: string | undefined): string {
    const before = this.#text ?? "";
    const whole = before + this.suggestion;
    return text && text.length > before.length && whole.startsWith(text) ? whole.slice(text.length) : "";
  }

  async #ask(model: Model, text: string): Promise<void> {
    this.#request = new AbortController();
    const { signal } = this.#request;
    try {
      const [best] = await model.complete(text, { count: 1, signal });
      if (!signal.aborted) this.#show(best?.text ?? "");
    } catch (thrown) {
      if (!signal.aborted) this.#show("", toError(thrown));
    }
  }

  #show(suggestion: string, error?: Error): void {
    this.#request?.abort();
    this.suggestion = suggestion;
    this.error = error;
    this.notify();
  }
}
