import type { ReactiveController, ReactiveControllerHost } from "lit";
import { restoration } from "./restoration.ts";
import { isSavedCopy } from "./saved-copy.ts";

export interface FileTaker {
  wants(file: File): boolean;
  /** `target` is the element that the file was dropped on. */
  take(file: File, target?: EventTarget): unknown;
}

const connected = new Set<ViewFiles>();

export function isJson({ name }: File): boolean {
  return /\.json$/i.test(name);
}

/** The files that a view opens. The model picker hears every drop, and passes on those that are no models. */
export class ViewFiles implements ReactiveController {
  readonly #host: HTMLElement;
  readonly #taker: FileTaker;

  constructor(host: ReactiveControllerHost & HTMLElement, taker: FileTaker) {
    this.#host = host;
    this.#taker = taker;
    host.addController(this);
  }

  /** Those of the view on show, if it wants this file. */
  static wanting(file: File): ViewFiles | undefined {
    return [...connected].find(
      (files) => getComputedStyle(files.#host).visibility === "visible" && files.#taker.wants(file),
    );
  }

  hostConnected(): void {
    connected.add(this);
  }

  hostDisconnected(): void {
    connected.delete(this);
  }

  /** A saved copy is restored, wherever it is opened. */
  async open(file: File, target?: EventTarget): Promise<void> {
    if (isJson(file) && (await isSavedCopy(file))) await restoration.open(file);
    else await this.#taker.take(file, target);
  }
}
