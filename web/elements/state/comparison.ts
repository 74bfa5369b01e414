import type { Generating, Model, Step } from "nextword";
import { constraintOptions, constraintSource } from "./constraint.ts";
import { Experiment, pause, SETTLE_MS } from "./experiment.ts";
import { beamOptions, laterSeed, penaltyOptions, samplingOptions } from "./settings.ts";

export const REPEATS = 8;

/** One continuation of the prompt, which grows until it is done. */
export interface Text {
  steps: readonly Step[];
  done: boolean;
  seed?: number;
}

function empty(): Text {
  return { steps: [], done: false };
}

export function totalLogprob(steps: readonly Step[]): number {
  return steps.reduce((sum, step) => sum + step.logprob, 0);
}

/** The geometric mean of the chances that the model gave these tokens. */
export function typicalChance(steps: readonly Step[]): number {
  return Math.exp(totalLogprob(steps) / steps.length);
}

/** Greedy decoding, sampling and beam search on one prompt. They share the model's passes. */
export class Comparison extends Experiment {
  greedy = empty();
  sampled = empty();
  beam = empty();
  /** More samples, each with its own seed. */
  repeats: Text[] = [];
  #rounds = 0;
  #origin?: { model?: Model; inputs: string };

  /** Whether greedy decoding and sampling have both written their whole text. */
  get settled(): boolean {
    return this.greedy.done && this.sampled.done;
  }

  repeat(): Promise<void> {
    const first = 1 + REPEATS * this.#rounds++;
    const texts = Array.from({ length: REPEATS }, (_, index) => ({
      ...empty(),
      seed: laterSeed(this.settings.seed, first + index),
    }));
    this.repeats = texts;
    this.notify();
    return this.attempt(async (model, signal) => {
      const options = { ...samplingOptions(this.settings), signal };
      await Promise.all(texts.map((text) => this.#write(model, text, { ...options, seed: text.seed })));
    });
  }

  protected inputs(): unknown {
    return [this.#inputsBesideSampling(), samplingOptions(this.settings)];
  }

  protected restart(): void {
    // Greedy decoding and beams are most of the work, and a sampling slider changes neither.
    const origin = { model: this.context.models.model, inputs: JSON.stringify(this.#inputsBesideSampling()) };
    const same = origin.model === this.#origin?.model && origin.inputs === this.#origin?.inputs;
    this.#origin = origin;
    if (!same || !this.greedy.done) this.greedy = empty();
    if (!same || !this.beam.done) this.beam = empty();
    this.sampled = empty();
    this.repeats = [];
    this.#rounds = 0;
    void this.attempt(async (model, signal) => {
      await pause(SETTLE_MS, signal);
      const { greedy, sampled, beam, settings } = this;
      await Promise.all([
        greedy.done || this.#write(model, greedy, { ...penaltyOptions(settings), temperature: 0, signal }),
        this.#write(model, sampled, { ...samplingOptions(settings), signal }),
        beam.done || this.#search(model, beam, signal),
      ]);
    });
  }

  #inputsBesideSampling(): unknown {
    const { prompt, maxTokens } = this.settings;
    return [prompt, maxTokens, constraintSource(this.settings), beamOptions(this.settings)];
  }

  async #write(model: Model, text: Text, options: Generating): Promise<void> {
    const { prompt, maxTokens } = this.settings;
    for await (const step of model.stream(prompt, {
      ...options,
      ...constraintOptions(this.settings),
      maxTokens,
    })) {
      text.steps = [...text.steps, step];
      this.notify();
    }
    text.done = true;
    this.notify();
  }

  async #search(model: Model, text: Text, signal: AbortSignal): Promise<void> {
    const { prompt, maxTokens } = this.settings;
    const options = { ...beamOptions(this.settings), ...constraintOptions(this.settings), maxTokens, signal };
    const [best] = await model.beamSearch(prompt, options);
    text.steps = best?.steps ?? [];
    text.done = true;
  }
}
