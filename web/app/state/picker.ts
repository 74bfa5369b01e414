import { cache, probe } from "nextword";
import { nameOf } from "../../elements/format.ts";
import type { Offer } from "../../elements/state/shared-model.ts";
import { Store, toError } from "../../elements/state/store.ts";

type Entry = Awaited<ReturnType<typeof cache.list>>[number];

/** Accepts a hub name without its "hf:". */
function toSource(text: string): string {
  return /^[\w.-]+\/[\w.-]/.test(text) && !text.startsWith(".") ? `hf:${text}` : text;
}

export function filesOffer(files: File[]): Offer {
  const main = files.find(({ name }) => /\.(gguf|safetensors)$/i.test(name)) ?? files[0];
  return {
    source: files,
    name: main?.name ?? "Your files",
    bytes: files.reduce((sum, { size }) => sum + size, 0),
  };
}

/** The models saved on this device, and the one that the reader has looked up. */
export class Picker extends Store {
  saved: Entry[] = [];
  found?: Offer & { cached: boolean };
  searching = false;
  error?: Error;

  refresh(): Promise<void> {
    return this.#attempt(async () => {
      this.saved = await cache.list();
    });
  }

  delete({ key }: Entry): Promise<void> {
    return this.#attempt(async () => {
      await cache.delete(key);
      this.saved = await cache.list();
    });
  }

  /** Finds the size of a model, without downloading it. */
  lookUp(text: string): Promise<void> {
    this.found = undefined;
    this.searching = true;
    return this.#attempt(async () => {
      const source = toSource(text.trim());
      const { downloadBytes, cached } = await probe(source).finally(() => {
        this.searching = false;
      });
      this.found = { source, name: nameOf(source), bytes: downloadBytes, cached };
    });
  }

  async #attempt(work: () => Promise<void>): Promise<void> {
    this.error = undefined;
    this.notify();
    await work().catch((thrown: unknown) => {
      this.error = toError(thrown);
    });
    this.notify();
  }
}
