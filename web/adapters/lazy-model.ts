import { type LoadOptions, load, type Model, type ModelSource, NextwordError } from "nextword";
import { abortable } from "../shared/abortable.ts";

/** The model behind an adapter: the caller's own, or one that the first request loads. */
export class LazyModel {
  /** Known before the model is loaded. */
  readonly id: string;
  readonly #open: (signal: AbortSignal) => Promise<Model>;
  readonly #isOwned: boolean;
  readonly #disposal = new AbortController();
  #model: Promise<Model> | undefined;

  constructor(given: Model | ModelSource, options?: LoadOptions) {
    this.#isOwned = !isModel(given);
    if (isModel(given)) {
      if (options) throw new NextwordError("invalid-argument", "Options for loading apply only to a source.");
      this.id = given.info.name;
      this.#open = async () => given;
    } else {
      this.id = typeof given === "string" || given instanceof URL ? String(given) : "nextword";
      this.#open = (signal) =>
        load(given, {
          ...options,
          signal: options?.signal ? AbortSignal.any([signal, options.signal]) : signal,
        });
    }
  }

  /** An abort ends this wait, but not the load, which other requests share. A load that fails is tried again. */
  get(signal: AbortSignal | undefined): Promise<Model> {
    this.#disposal.signal.throwIfAborted();
    signal?.throwIfAborted();
    this.#model ??= this.#open(this.#disposal.signal).catch((error: unknown) => {
      this.#model = undefined;
      throw error;
    });
    return abortable(this.#model, [signal]);
  }

  dispose(): void {
    this.#disposal.abort(new NextwordError("disposed", "The adapter has been disposed of."));
    if (this.#isOwned)
      this.#model?.then(
        (model) => model.dispose(),
        () => undefined,
      );
  }
}

export function isModel(given: Model | ModelSource): given is Model {
  return typeof (given as Partial<Model> | undefined)?.generate === "function";
}
