/** The worker's side of `complete()`. */
import type { CompletionCache, Model, Tokenizer } from "#core";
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

  constructor(core: Core, model: Model, scheduler: Scheduler) {
    this.#cache = new core.module.CompletionCache(model);
    this.#tokenizer = model.tokenizer();
    this.#scheduler = scheduler;
  }

  complete(
    { text, options }: { text: string; options: WireCompleting },
    call: Call,
  ): Promise<WireSuggestion[]> {
    const completion = this.#cache.start(this.#cleaned(text), {
      ...options,
      context: this.#cleaned(options.context).trim(),
      suffix: this.#cleaned(options.suffix),
    });
    return this.#scheduler.run(completion, call, (finished) => finished.results());
  }

  /** How a file was saved must not change what is suggested. */
  #cleaned(text: string): string {
    return normalized(this.#tokenizer, text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  }
}
