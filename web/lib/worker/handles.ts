import { NextwordError } from "../errors.ts";

/** Embind objects under numbers that the caller picks, so that it can release one whose making it aborted. */
export class Handles<T extends { delete(): void }> {
  readonly #objects = new Map<number, T>();

  set(handle: number, object: T): void {
    this.#objects.set(handle, object);
  }

  get(handle: number): T {
    const object = this.#objects.get(handle);
    if (!object) throw new NextwordError("disposed", "The session has been disposed of.");
    return object;
  }

  release(handle: number, beforehand?: (object: T) => void): void {
    const object = this.#objects.get(handle);
    if (!object) return;
    this.#objects.delete(handle);
    beforehand?.(object);
    object.delete();
  }
}
