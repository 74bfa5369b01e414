import type { Model } from "nextword";
import { type Offer, SharedModel } from "./shared-model.ts";
import { Store } from "./store.ts";
import { TOY_TABLE } from "./toy-table.ts";

export const TOY: Offer = { source: TOY_TABLE, name: "Toy table" };

/** The model in use, and the one on offer, which takes its place as soon as it has loaded. */
export class ModelChoice extends Store {
  current: SharedModel;
  offered?: SharedModel;
  readonly #stops = new Map<SharedModel, () => void>();

  /** Starts on a table, since that needs no download. */
  constructor(table: Offer = TOY) {
    super();
    this.current = this.#hold(table);
    void this.current.load();
  }

  get model(): Model | undefined {
    return this.current.model;
  }

  /** Downloads nothing. */
  offer(offer: Offer): SharedModel {
    const previous = this.offered;
    const next = this.#hold(offer);
    this.offered = next === this.current ? undefined : next;
    if (previous && previous !== next) this.#drop(previous);
    this.#update();
    return next;
  }

  load(offer: Offer): Promise<void> {
    return this.offer(offer).load();
  }

  /** Takes the offer back, and its error with it. */
  withdraw(): void {
    if (this.offered) this.#drop(this.offered);
    this.offered = undefined;
    this.notify();
  }

  dispose(): void {
    for (const shared of [...this.#stops.keys()]) this.#drop(shared);
  }

  #update(): void {
    if (this.offered?.model) {
      this.#drop(this.current);
      this.current = this.offered;
      this.offered = undefined;
    }
    this.notify();
  }

  #hold(offer: Offer): SharedModel {
    const shared = SharedModel.acquire(offer);
    const update = (): void => this.#update();
    if (this.#stops.has(shared)) shared.release();
    else this.#stops.set(shared, shared.subscribe(update));
    return shared;
  }

  #drop(shared: SharedModel): void {
    this.#stops.get(shared)?.();
    this.#stops.delete(shared);
    shared.release();
  }
}
