import { Store } from "../../elements/state/store.ts";

/** Each value is plain text. The key carries the format's version. */
const KEYS = { draft: "nextword.draft.v1", context: "nextword.draft-context.v1" };

/** One of the writing view's texts, kept on this device and in step between tabs. */
export class Draft extends Store {
  text = "";
  /** False when the browser refuses storage or has run out of it. */
  saved = true;
  readonly #key: string;

  constructor(name: keyof typeof KEYS) {
    super();
    this.#key = KEYS[name];
    this.#useStorage(() => {
      this.text = localStorage.getItem(this.#key) ?? "";
    });
    addEventListener("storage", ({ key, newValue }) => {
      if (key !== this.#key || newValue === null || !this.saved) return;
      this.text = newValue;
      this.notify();
    });
  }

  write(text: string): void {
    this.text = text;
    this.#useStorage(() => localStorage.setItem(this.#key, text));
    this.notify();
  }

  #useStorage(use: () => void): void {
    try {
      use();
      this.saved = true;
    } catch {
      this.saved = false;
    }
  }
}
