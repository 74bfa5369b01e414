import type { ReactiveController, ReactiveControllerHost } from "lit";
import type { Store } from "./state/store.ts";

/** Renders an element again whenever one of the stores that it shows changes. */
export class Watch implements ReactiveController {
  readonly #host: ReactiveControllerHost;
  readonly #stores: () => readonly (Store | undefined)[];
  #stops: (() => void)[] = [];
  #connected = false;

  constructor(host: ReactiveControllerHost, stores: () => readonly (Store | undefined)[]) {
    this.#host = host;
    this.#stores = stores;
    host.addController(this);
  }

  hostConnected(): void {
    this.#connected = true;
    this.#host.requestUpdate();
  }

  hostUpdate(): void {
    this.#stop();
    if (!this.#connected) return;
    const render = (): void => this.#host.requestUpdate();
    this.#stops = this.#stores().flatMap((store) => store?.subscribe(render) ?? []);
  }

  hostDisconnected(): void {
    this.#connected = false;
    this.#stop();
  }

  #stop(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }
}
