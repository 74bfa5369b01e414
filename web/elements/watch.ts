import type { ReactiveController, ReactiveElement } from "lit";
import type { Store } from "./state/store.ts";

/** Renders an element again whenever one of the stores that it shows changes. */
export class Watch implements ReactiveController {
  readonly #host: ReactiveElement;
  readonly #stores: () => readonly (Store | undefined)[];
  #stops: (() => void)[] = [];

  constructor(host: ReactiveElement, stores: () => readonly (Store | undefined)[]) {
    this.#host = host;
    this.#stores = stores;
    host.addController(this);
  }

  hostConnected(): void {
    this.#host.requestUpdate();
  }

  hostUpdate(): void {
    this.#stop();
    if (!this.#host.isConnected) return;
    const render = (): void => this.#host.requestUpdate();
    this.#stops = this.#stores().flatMap((store) => store?.subscribe(render) ?? []);
  }

  hostDisconnected(): void {
    this.#stop();
  }

  #stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }
}
