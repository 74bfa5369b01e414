import { Experiment } from "../../state/experiment.ts";
import { savesData } from "../../state/model-choice.ts";
import { SharedTokenizer } from "./shared-tokenizer.ts";

/** The tokenizers of the models on offer. A model that another element has loaded needs none. */
export class TokenizerChoice extends Experiment {
  onLoad?: (name: string) => void;
  /** What `error` is about. */
  failed?: { name: string; error?: Error };
  #starter?: SharedTokenizer;
  #full?: SharedTokenizer;
  #announced?: SharedTokenizer;

  get inUse(): SharedTokenizer | undefined {
    return [this.#full, this.#starter].find((shared) => shared?.tokenizer);
  }

  /** Those that would be better than what is in use. */
  get offers(): SharedTokenizer[] {
    if (this.#full?.tokenizer) return [];
    return [this.#starter, this.#full].flatMap((shared) => (shared && !shared.tokenizer ? [shared] : []));
  }

  /** Loads what needs no click. A tokenizer is small, so with `autoload` the starter's is not worth a wait. */
  loadUnasked(autoload: boolean): this {
    const wanted = autoload && this.#full ? this.#full : savesData() ? undefined : this.#starter;
    if (wanted && !wanted.tried && !this.#full?.tokenizer) void wanted.load();
    return this;
  }

  protected override inputs(): unknown {
    const { starter, offered } = this.context.models;
    return [starter?.source, offered?.source];
  }

  protected override restart(): void {
    const { starter, offered } = this.context.models;
    [this.#starter, this.#full] = [starter, offered].map((offer) =>
      offer && !offer.lent ? SharedTokenizer.hold(offer, () => this.#update(), this.signal) : undefined,
    );
    queueMicrotask(() => this.#update());
  }

  #update(): void {
    const { inUse, offers } = this;
    const { current, failedRecording } = this.context.models;
    if (inUse && inUse !== this.#announced) this.onLoad?.(inUse.name);
    this.#announced = inUse;
    this.failed = [...offers.toReversed(), current, failedRecording].find((each) => each?.error);
    this.error = this.failed?.error;
    this.notify();
  }
}
