import type { WireLayer, WireStep, WireTrace, WireVocabulary } from "../protocol.ts";
import type { Layer, Scored, Step, Token, Trace } from "../types.ts";

/** Gives the worker's token ids their text and bytes. */
export class Vocabulary {
  readonly #spellings: WireVocabulary;
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(spellings: WireVocabulary) {
    this.#spellings = spellings;
  }

  token(id: number): Token {
    const { bytes: all, ends } = this.#spellings;
    const bytes = all.slice(ends[id - 1] ?? 0, ends[id]);
    return { id, text: this.#decoder.decode(bytes), bytes };
  }

  tokens(ids: ArrayLike<number>): Token[] {
    return Array.from(ids, (id) => this.token(id));
  }

  step({ usage, ...step }: WireStep, seed?: number): Step {
    const topLogprobs = step.topLogprobs.map((likely) => this.#spell(likely));
    const spelled = { ...this.#spell(step), topLogprobs, ...(seed !== undefined && { seed }) };
    return usage ? Object.defineProperty(spelled, "usage", { value: usage }) : spelled;
  }

  scored(wireSteps: readonly WireStep[], seed?: number): Scored {
    const steps = wireSteps.map((step) => this.step(step, seed));
    const logprob = steps.reduce((sum, step) => sum + step.logprob, 0);
    return { text: steps.map((step) => step.delta).join(""), steps, logprob };
  }

  trace({ stages, chosen, counts, ...rest }: WireTrace, seed: number): Trace {
    return {
      ...rest,
      seed,
      stages: stages.map((stage) => ({
        ...stage,
        top: stage.top.map((candidate) => this.#spell(candidate)),
      })),
      chosen: this.token(chosen.id),
      ...(counts && { counts: counts.map((count) => this.#spell(count)) }),
    };
  }

  layer(layer: WireLayer): Layer {
    return { ...layer, top: layer.top.map((likely) => this.#spell(likely)) };
  }

  #spell<T extends { id: number }>(item: T): Token & T {
    return { ...this.token(item.id), ...item };
  }
}
