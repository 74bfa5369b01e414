import type { Model } from "nextword";
import { Experiment } from "../../elements/state/experiment.ts";

/** Work that a person starts and stops. Another model stops it too, but what it has made stays. */
export abstract class Job extends Experiment {
  #running?: AbortController;

  get busy(): boolean {
    return this.#running !== undefined;
  }

  interrupt(): void {
    this.#running?.abort();
    this.#running = this.error = undefined;
    this.notify();
  }

  /** Does nothing while busy. `work` must change nothing once its signal has aborted. */
  protected async perform(work: (model: Model, signal: AbortSignal) => Promise<void>): Promise<void> {
    if (this.busy) return;
    await this.attempt(async (model) => {
      const running = new AbortController();
      this.#running = running;
      this.error = undefined;
      this.notify();
      try {
        await work(model, running.signal);
      } catch (thrown) {
        if (!running.signal.aborted) throw thrown;
      } finally {
        if (this.#running === running) this.#running = undefined;
      }
    });
  }

  protected inputs(): unknown {
    return undefined;
  }

  protected restart(): void {
    this.interrupt();
  }
}
