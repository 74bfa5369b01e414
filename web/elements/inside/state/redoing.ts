import type { Model } from "nextword";
import { Experiment } from "../../state/experiment.ts";

/** An experiment whose work also depends on something other than the settings. */
export abstract class Redoing extends Experiment {
  busy = false;
  #turn = new AbortController();

  /** Runs `work`, and calls off the work before it. */
  protected redo(work: (model: Model, signal: AbortSignal) => Promise<void>): void {
    this.#turn.abort();
    this.#turn = new AbortController();
    const signal = AbortSignal.any([this.signal, this.#turn.signal]);
    this.busy = true;
    this.error = undefined;
    void this.attempt(async (model) => {
      try {
        await work(model, signal);
      } catch (error) {
        if (!signal.aborted) throw error;
      } finally {
        if (!signal.aborted) this.busy = false;
      }
    });
  }
}
