import type { Model } from "nextword";
import type { ModelChoice } from "./model-choice.ts";
import type { Settings } from "./settings.ts";
import type { Setup } from "./setup.ts";
import { Store, toError } from "./store.ts";

export interface Context {
  models: ModelChoice;
  setup: Setup;
}

/** Work with a model that starts afresh when the model or its inputs change. */
export abstract class Experiment extends Store {
  readonly context: Context;
  error?: Error;
  #model?: Model;
  #inputs?: string;
  #abort = new AbortController();
  #stops: (() => void)[] = [];

  constructor(context: Context) {
    super();
    this.context = context;
  }

  get settings(): Readonly<Settings> {
    return this.context.setup.settings;
  }

  start(): this {
    const { models, setup } = this.context;
    this.#stops = [models, setup].map((store) => store.subscribe(() => this.#check()));
    this.#check();
    return this;
  }

  stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
    this.#abort.abort();
  }

  /** The settings that the results depend on, as plain data. */
  protected inputs(): unknown {
    return this.settings.prompt;
  }

  /** Drops the results that cannot stay, and begins again. */
  protected restart(): void {}

  /** Called when something other than the inputs has changed. */
  protected adjust(): void {}

  /** Aborts at the next restart. */
  protected get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Runs `work` if there is a model, and keeps its error unless a restart has overtaken it. */
  protected async attempt(work: (model: Model, signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = this;
    if (!this.#model || signal.aborted) return;
    try {
      await work(this.#model, signal);
    } catch (thrown) {
      if (!signal.aborted) {
        this.error = toError(thrown);
        void this.context.models.current.checkRunning();
      }
    }
    this.notify();
  }

  #check(): void {
    const { model } = this.context.models;
    const inputs = JSON.stringify(this.inputs());
    if (model === this.#model && inputs === this.#inputs) {
      this.adjust();
      return;
    }
    this.#model = model;
    this.#inputs = inputs;
    this.reset();
  }

  /** Calls off all work, and restarts. */
  protected reset(): void {
    this.#abort.abort();
    this.#abort = new AbortController();
    this.error = undefined;
    this.restart();
    this.notify();
  }
}

/** Waits, and then throws if the work has been called off. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

/** How long a slider or the prompt must rest before long work starts. */
export const SETTLE_MS = 150;

/** The time between the frames of something that the reader watches grow. */
export function pace(milliseconds: number): number {
  return matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : milliseconds;
}
