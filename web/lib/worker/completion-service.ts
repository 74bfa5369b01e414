/** The worker's side of `complete()`. */
import type { Model } from "#core";
import type { Call, WireStep } from "../protocol.ts";
import type { Completing } from "../types.ts";
import type { Core } from "./core.ts";
import type { Scheduler } from "./scheduler.ts";
import { normalized } from "./text.ts";

export type WireCompleting = Omit<Completing, "signal">;

export interface WireSuggestion {
  steps: WireStep[];
  logprob: number;
}

export class CompletionService {
  readonly #module: Core["module"];
  readonly #model: Model;
  readonly #scheduler: Scheduler;

  constructor(core: Core, model: Model, scheduler: Scheduler) {
    this.#module = core.module;
    this.#model = model;
    this.#scheduler = scheduler;
  }

  complete(
    { text, options }: { text: string; options: WireCompleting },
    call: Call,
  ): Promise<WireSuggestion[]> {
    const completion = this.#module.startCompletion(
      this.#model,
      normalized(this.#model.tokenizer(), text),
      options,
    );
    return this.#scheduler.run(completion, call, (finished) => finished.results());
  }
}
