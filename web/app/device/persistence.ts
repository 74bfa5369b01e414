import { Store } from "../../elements/state/store.ts";

/** Whether the browser has promised not to evict what the page stores. */
class Persistence extends Store {
  granted = false;
  asked = false;

  refresh(): Promise<void> {
    return this.#learn(() => navigator.storage.persisted());
  }

  /** Firefox asks the reader, so wait until there is something worth keeping. */
  async askOnce(): Promise<void> {
    if (!this.asked) await this.ask();
  }

  ask(): Promise<void> {
    this.asked = true;
    return this.#learn(() => navigator.storage.persist());
  }

  async #learn(answer: () => Promise<boolean>): Promise<void> {
    try {
      this.granted = await answer();
    } catch {
      // Insecure origins and some private windows have no storage manager.
    }
    this.notify();
  }
}

export const persistence: Persistence = new Persistence();
