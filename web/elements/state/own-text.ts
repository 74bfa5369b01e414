import type { Step } from "nextword";
import { Experiment, pause, SETTLE_MS } from "./experiment.ts";

/** People leave out the space between a prompt's last word and their first. */
export function joined(prompt: string, continuation: string): string {
  const needsSpace = /\S$/.test(prompt) && /^[\p{Script=Latin}\d]/u.test(continuation);
  return needsSpace ? ` ${continuation}` : continuation;
}

/** The reader's own continuation, as the model scores it. */
export class OwnText extends Experiment {
  steps: readonly Step[] = [];

  protected inputs(): unknown {
    return [this.settings.prompt, this.settings.continuation];
  }

  protected restart(): void {
    const { prompt, continuation } = this.settings;
    this.steps = [];
    if (continuation === "") return;
    void this.attempt(async (model, signal) => {
      await pause(SETTLE_MS, signal);
      const { steps } = await model.score(prompt, joined(prompt, continuation), { signal });
      if (!signal.aborted) this.steps = steps;
    });
  }
}
