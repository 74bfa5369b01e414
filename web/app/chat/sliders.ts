import type { Sampling } from "nextword";
import * as z from "zod/mini";
import type { ModelChoice } from "../../elements/state/model-choice.ts";
import { DEFAULTS, type Settings } from "../../elements/state/settings.ts";
import { Setup } from "../../elements/state/setup.ts";
import { work } from "../work/work.ts";

const KEYS = ["temperature", "topK", "topP", "minP", "repetitionPenalty"] as const;
type Key = (typeof KEYS)[number];
type Values = Partial<Record<Key, number>>;

/** Version 1 has `temperature` and `topP`, and always both. */
const MOVED = work.define<Values>({
  name: "chat-settings",
  version: 2,
  label: "Chat settings",
  parse: (text) => z.partialRecord(z.enum(KEYS), z.number()).parse(JSON.parse(text)),
  merge: (present, copied) => ({ ...copied, ...present }),
});

function valuesIn(options: Sampling | Partial<Settings>): Values {
  return Object.fromEntries(KEYS.flatMap((key) => (options[key] === undefined ? [] : [[key, options[key]]])));
}

/** A chat's sliders. Each stands where the model in use advises, until the reader moves it. */
export class ChatSliders extends Setup {
  readonly #models: ModelChoice;
  readonly #record = work.open(MOVED, () => queueMicrotask(() => this.#show()));

  constructor(models: ModelChoice) {
    super();
    this.#models = models;
    models.subscribe(() => this.#show());
    this.#show();
  }

  get sampling(): Sampling {
    return { ...this.#models.model?.info.sampling, ...this.#record.value };
  }

  /** Those to show: the usual two, and any other that is in force. */
  get keys(): Key[] {
    const { sampling } = this;
    return KEYS.filter((key) => key === "temperature" || key === "topP" || key in sampling);
  }

  get moved(): boolean {
    return this.#record.value !== undefined;
  }

  override change(patch: Partial<Settings>): void {
    this.#record.write({ ...this.#record.value, ...valuesIn(patch) });
    this.#show();
  }

  reset(): void {
    this.#record.write(undefined);
    this.#show();
  }

  #show(): void {
    this.restore({ settings: { ...DEFAULTS, ...valuesIn(this.sampling) } });
  }
}
