import type { Step } from "nextword";
import { joined } from "../format.ts";
import { Experiment, pause, SETTLE_MS } from "./experiment.ts";

/** The reader's own continuation, as the model scores it. */
export class OwnText extends Experiment {
  steps: readonly Step[] = [];

  protected override inputs(): unknown {
    return [this.settings.prompt, this.settings.continuation];
  }

  protected override restart(): void {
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
