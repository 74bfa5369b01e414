import { abortable } from "./abortable.ts";

/** Holds work back while `width` others run. */
export class Queue {
  readonly #waiting: (() => Promise<void>)[] = [];
  #free: number;

  constructor(width: number) {
    this.#free = width;
  }

  /** `work` must heed the signal too. */
  run<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    const result = new Promise<T>((resolve, reject) => {
      this.#waiting.push(() => work().then(resolve, reject));
    });
    if (this.#free > 0) void this.#drain();
    return abortable(result, [signal]);
  }

  async #drain(): Promise<void> {
    this.#free--;
    while (this.#waiting.length > 0) await this.#waiting.shift()?.();
    this.#free++;
  }
}
