import { probe } from "nextword";
import { nameOf } from "../../elements/format.ts";
import type { Offer } from "../../elements/state/shared-model.ts";
import { Store, toError } from "../../elements/state/store.ts";

/** Accepts a hub name without its "hf:". */
function toSource(text: string): string {
  return /^[\w.-]+\/[\w.-]/.test(text) && !text.startsWith(".") ? `hf:${text}` : text;
}

/** The model that the reader has looked up. */
export class Picker extends Store {
  found?: Offer;
  searching = false;
  error?: Error;

  /** Finds the size of a model, without downloading it. */
  async lookUp(text: string): Promise<void> {
    this.found = this.error = undefined;
    this.searching = true;
    this.notify();
    try {
      const source = toSource(text.trim());
      this.found = {
        source,
        name: nameOf(source),
        nameIsGuess: true,
        bytes: (await probe(source)).downloadBytes,
      };
    } catch (thrown) {
      this.error = toError(thrown);
    }
    this.searching = false;
    this.notify();
  }
}
