import { nextTurn } from "../platform.ts";
import type { WireLayer, WireStep, WireTrace, WireVocabulary } from "../protocol.ts";
import type { Layer, Scored, Step, Token, Trace } from "../types.ts";

/** The tokens that one result has spelled so far. Each later use shares their text and bytes. */
export type Spelled = Map<number, Token>;

/** So many tokens take some tens of milliseconds. */
const SLICE = 2 ** 20;

/** Gives the worker's token ids their text and bytes. */
export class Vocabulary {
  readonly #spellings: WireVocabulary;
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });

  constructor(spellings: WireVocabulary) {
    this.#spellings = spellings;
  }

  get size(): number {
    return this.#spellings.ends.length;
  }

  byteLength(ids: readonly number[]): number {
    const { ends } = this.#spellings;
    return ids.reduce((sum, id) => sum + (ends[id] - (ends[id - 1] ?? 0) || 0), 0);
  }

  token(id: number): Token {
    const { bytes: all, ends } = this.#spellings;
    const bytes = all.slice(ends[id - 1] ?? 0, ends[id]);
    return { id, text: this.#decoder.decode(bytes), bytes };
  }

  tokens(ids: ArrayLike<number>): Token[] {
    return Array.from(ids, (id) => this.token(id));
  }

  all(): (Token & { control: boolean })[] {
    return Array.from(this.#spellings.control, (control, id) => ({
      ...this.token(id),
      control: control === 1,
    }));
  }

  /** For millions of ids: equal tokens are one object, and the caller's other work gets its turns. */
  async sharedTokens(ids: ArrayLike<number>): Promise<Token[]> {
    const spelled: Spelled = new Map();
    const tokens = new Array<Token>(ids.length);
    for (let i = 0; i < ids.length; i++) {
      if (i % SLICE === 0) await nextTurn();
      tokens[i] = this.#shared(ids[i], spelled);
    }
    return tokens;
  }

  list<T extends { id: number }>(items: readonly T[], spelled: Spelled = new Map()): (Token & T)[] {
    return items.map((item) => {
      const { id, text, bytes } = this.#shared(item.id, spelled);
      return Object.assign({ id, text, bytes }, item);
    });
  }

  step(step: WireStep, seed?: number, topLogprobs = this.list(step.topLogprobs)): Step {
    return { ...this.token(step.id), ...step, topLogprobs, ...(seed !== undefined && { seed }) };
  }

  scored(wireSteps: readonly WireStep[], seed?: number, lists?: Step["topLogprobs"][]): Scored {
    const steps = wireSteps.map((step, i) => this.step(step, seed, lists?.[i]));
    const logprob = steps.reduce((sum, step) => sum + (step.endLogprob ?? step.logprob), 0);
    const reasoning = steps.map((step) => step.reasoningDelta ?? "").join("");
    return {
      text: steps.map((step) => step.delta).join(""),
      ...(reasoning && { reasoning }),
      steps,
      logprob,
    };
  }

  trace({ stages, chosen, counts, ...rest }: WireTrace, seed: number): Trace {
    const spelled: Spelled = new Map();
    return {
      ...rest,
      seed,
      stages: stages.map((stage) => ({ ...stage, top: this.list(stage.top, spelled) })),
      chosen: this.token(chosen.id),
      ...(counts && { counts: this.list(counts, spelled) }),
    };
  }

  layer(layer: WireLayer): Layer {
    return { ...layer, top: this.list(layer.top) };
  }

  #shared(id: number, spelled: Spelled): Token {
    const token = spelled.get(id) ?? this.token(id);
    spelled.set(id, token);
    return token;
  }
}
