import type { Model } from "nextword";
import { Experiment } from "./experiment.ts";

/** `signal` aborts when the work is called off, and it must change nothing after that. */
type Work = (model: Model, signal: AbortSignal) => Promise<void>;

/** An experiment whose work also starts and stops for reasons other than its inputs, one piece at a time. */
export abstract class Job extends Experiment {
  #turn?: AbortController;

  get busy(): boolean {
    return this.#turn !== undefined;
  }

  interrupt(): void {
    this.#callOff();
    this.notify();
  }

  /** Runs `work`, and calls off the work before it. */
  protected redo(work: Work): Promise<void> {
    this.#callOff();
    return this.attempt(async (model, signal) => {
      const turn = new AbortController();
      this.#turn = turn;
      try {
        await work(model, AbortSignal.any([signal, turn.signal]));
      } catch (thrown) {
        if (!turn.signal.aborted) throw thrown;
      } finally {
        if (this.#turn === turn) this.#turn = undefined;
      }
    });
  }

  /** For work that a person asks for. It does nothing while busy. */
  protected async perform(work: Work): Promise<void> {
    if (this.busy) return;
    const done = this.redo(work);
    this.notify();
    await done;
  }

  protected override reset(): void {
    this.#callOff();
    super.reset();
  }

  #callOff(): void {
    this.#turn?.abort();
    this.#turn = this.error = undefined;
  }
}
