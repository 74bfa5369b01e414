import { loadTokenizer, type ModelSource, type Tokenizer } from "nextword";
import type { Offer } from "../../state/shared-model.ts";
import { Store, toError } from "../../state/store.ts";

const held = new Map<ModelSource, SharedTokenizer>();

/** A model's tokenizer, which all elements with that model share. */
export class SharedTokenizer extends Store {
  readonly name: string;
  tokenizer?: Tokenizer;
  error?: Error;
  /** Whether anyone has begun to load it. After that, only a click loads it again. */
  tried = false;
  readonly #source: ModelSource;
  #holders = 0;
  #download?: AbortController;

  private constructor({ source, name }: Offer) {
    super();
    this.#source = source;
    this.name = name;
  }

  /** Keeps it, and reports its changes, until `signal` aborts. */
  static hold(offer: Offer, onChange: () => void, signal: AbortSignal): SharedTokenizer {
    const shared = held.get(offer.source) ?? new SharedTokenizer(offer);
    held.set(offer.source, shared);
    shared.#holders++;
    const unsubscribe = shared.subscribe(onChange);
    signal.addEventListener("abort", () => {
      unsubscribe();
      // A holder that only restarts is back before then.
      setTimeout(() => shared.#letGo());
    });
    return shared;
  }

  get loading(): boolean {
    return this.#download?.signal.aborted === false;
  }

  async load(): Promise<void> {
    if (this.tokenizer || this.loading) return;
    const download = new AbortController();
    this.#download = download;
    this.tried = true;
    this.error = undefined;
    this.notify();
    try {
      const tokenizer = await loadTokenizer(this.#source, { signal: download.signal });
      if (download.signal.aborted) tokenizer.dispose();
      else this.tokenizer = tokenizer;
    } catch (thrown) {
      if (!download.signal.aborted) this.error = toError(thrown);
    }
    if (this.#download === download) this.#download = undefined;
    this.notify();
  }

  cancel(): void {
    this.#download?.abort();
    this.notify();
  }

  #letGo(): void {
    if (--this.#holders > 0) return;
    held.delete(this.#source);
    this.cancel();
    this.tokenizer?.dispose();
  }
}
