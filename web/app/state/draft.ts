import { Store } from "../../elements/state/store.ts";

/** The value is the plain text. The key carries the format's version. */
const KEY = "nextword.draft.v1";

/** The writing view's text, kept on this device and in step between tabs. */
export class Draft extends Store {
  text = "";
  /** False when the browser refuses storage or has run out of it. */
  saved = true;

  constructor() {
    super();
    this.#useStorage(() => {
      this.text = localStorage.getItem(KEY) ?? "";
    });
    addEventListener("storage", ({ key, newValue }) => {
      if (key !== KEY || newValue === null || !this.saved) return;
      this.text = newValue;
      this.notify();
    });
  }

  write(text: string): void {
    this.text = text;
    this.#useStorage(() => localStorage.setItem(KEY, text));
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
