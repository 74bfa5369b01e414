import type { Generating, Model, Step } from "nextword";
import { constraintSource } from "./constraint.ts";
import { Experiment, pause, SETTLE_MS } from "./experiment.ts";
import { beamOptions, bounds } from "./search.ts";
import { laterSeed, penaltyOptions, samplingOptions } from "./settings.ts";
import type { Round, Text } from "./setup.ts";

export const REPEATS = 8;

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
  #origin?: { model?: Model; inputs: string };

  /** Whether greedy decoding and sampling have both written their whole text. */
  get settled(): boolean {
    return this.greedy.done && this.sampled.done;
  }

  /** The setup announces the new round, and `adjust` plays it. */
  repeat(): void {
    const { setup } = this.context;
    const round = { inputs: this.#roundInputs(), number: (this.#round?.number ?? 0) + 1 };
    setup.restore({ settings: setup.settings, round });
  }

  get #round(): Round | undefined {
    const { round } = this.context.setup;
    return round?.inputs === this.#roundInputs() ? round : undefined;
  }

  #roundInputs(): string {
    const { prompt, maxTokens } = this.settings;
    return JSON.stringify([
      prompt,
      maxTokens,
      constraintSource(this.settings),
      samplingOptions(this.settings),
    ]);
  }

  #play(round: Round): Promise<void> {
    const first = 1 + REPEATS * (round.number - 1);
    const fingerprint = this.context.models.model?.info.fingerprint;
    const earlier = round.written?.fingerprint === fingerprint ? round.written?.texts : undefined;
    const texts = Array.from({ length: REPEATS }, (_, index) =>
      earlier?.[index].done
        ? earlier[index]
        : { ...empty(), seed: laterSeed(this.settings.seed, first + index) },
    );
    round.written = { fingerprint, texts };
    this.repeats = texts;
    this.notify();
    return this.attempt(async (model, signal) => {
      const options = { ...samplingOptions(this.settings), signal };
      await Promise.all(
        texts.map((text) => text.done || this.#write(model, text, { ...options, seed: text.seed })),
      );
    });
  }

  protected override inputs(): unknown {
    return [this.#inputsBesideSampling(), samplingOptions(this.settings)];
  }

  protected override restart(): void {
    // Greedy decoding and beams are most of the work, and a sampling slider changes neither.
    const origin = { model: this.context.models.model, inputs: JSON.stringify(this.#inputsBesideSampling()) };
    const same = origin.model === this.#origin?.model && origin.inputs === this.#origin?.inputs;
    this.#origin = origin;
    if (!same || !this.greedy.done) this.greedy = empty();
    if (!same || !this.beam.done) this.beam = empty();
    this.sampled = empty();
    this.repeats = [];
    if (this.#round) void this.#play(this.#round);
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

  protected override adjust(): void {
    const round = this.#round;
    if (!round) this.repeats = [];
    else if (!round.written) void this.#play(round);
  }

  #inputsBesideSampling(): unknown {
    const { prompt, maxTokens } = this.settings;
    return [prompt, maxTokens, constraintSource(this.settings), beamOptions(this.settings)];
  }

  async #write(model: Model, text: Text, options: Generating & { signal: AbortSignal }): Promise<void> {
    const { settings } = this;
    const limits = await bounds(model, settings, settings.maxTokens, options.signal);
    for await (const step of model.stream(settings.prompt, { ...options, ...limits })) {
      text.steps = [...text.steps, step];
      this.notify();
    }
    text.done = true;
    this.notify();
  }

  async #search(model: Model, text: Text, signal: AbortSignal): Promise<void> {
    const { settings } = this;
    const limits = await bounds(model, settings, settings.maxTokens, signal);
    const [best] = await model.beamSearch(settings.prompt, { ...beamOptions(settings), ...limits, signal });
    text.steps = best?.steps ?? [];
    text.done = true;
  }
}
