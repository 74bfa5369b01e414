/** The worker's side of `complete()`. */
import type { CompletionCache, Model, Tokenizer } from "#core";
import { nextTurn } from "../platform.ts";
import type { Call, WireStep } from "../protocol.ts";
import type { Completing } from "../types.ts";
import type { Core } from "./core.ts";
import type { Scheduler } from "./scheduler.ts";
import { normalized } from "./text.ts";

export type WireCompleting = Omit<Completing, "signal"> & { context: string; suffix: string };

export interface WireSuggestion {
  steps: WireStep[];
  logprob: number;
}

export class CompletionService {
  readonly #cache: CompletionCache;
  readonly #tokenizer: Tokenizer;
  readonly #scheduler: Scheduler;
  #readingAhead = false;

  constructor(core: Core, model: Model, scheduler: Scheduler) {
    this.#cache = new core.module.CompletionCache(model);
    this.#tokenizer = model.tokenizer();
    this.#scheduler = scheduler;
  }

  async complete(
    { text, options }: { text: string; options: WireCompleting },
    call: Call,
  ): Promise<WireSuggestion[]> {
    const completion = this.#cache.start(this.#cleaned(text), {
      ...options,
      context: this.#cleaned(options.context).trim(),
      suffix: this.#cleaned(options.suffix),
    });
    const suggestions = await this.#scheduler.run(completion, call, (finished) => finished.results());
    // Whatever goes wrong there, the next call meets too, and can report.
    this.#readAhead().catch(() => undefined);
    return suggestions;
  }

  /** Each slice has a turn of its own, so a keystroke that arrives meanwhile ends the loop. */
  async #readAhead(): Promise<void> {
    if (this.#readingAhead) return;
    this.#readingAhead = true;
    try {
      do await nextTurn();
      while (this.#cache.readAhead());
    } finally {
      this.#readingAhead = false;
    }
  }

  /** How a file was saved must not change what is suggested. */
  #cleaned(text: string): string {
    return normalized(this.#tokenizer, text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  }
}
