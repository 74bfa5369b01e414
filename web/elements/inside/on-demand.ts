import { type CSSResult, html, type LitElement, type TemplateResult } from "lit";
import { toError } from "../state/store.ts";
import { errorNote } from "../views/controls.ts";

export type Figures = typeof import("./figures.ts");

let loaded: Figures | undefined;

/** Fetches the figures of tokens, surprise and layers when an element first shows one. */
export class Inside {
  readonly #host: LitElement;
  readonly #onError?: (error: Error) => void;
  #asked = false;
  #error?: Error;

  constructor(host: LitElement, onError?: (error: Error) => void) {
    this.#host = host;
    this.#onError = onError;
  }

  /** The figures' code, once it has come. Asking starts the download. */
  get figures(): Figures | undefined {
    if (loaded) this.#adopt(loaded.styles);
    else if (!this.#asked) void this.#load();
    return loaded;
  }

  /** What to show until then. */
  get placeholder(): TemplateResult {
    return html`${this.#error ? errorNote(this.#error) : html`<p class="hint" role="status">Loading the figure…</p>`}`;
  }

  async #load(): Promise<void> {
    this.#asked = true;
    try {
      loaded = await import("./figures.ts");
    } catch (cause) {
      const message = `This figure’s script did not load, so please reload the page. ${toError(cause).message}`;
      this.#error = new Error(message, { cause });
      this.#onError?.(this.#error);
    }
    this.#host.requestUpdate();
  }

  #adopt({ styleSheet }: CSSResult): void {
    const sheets = this.#host.shadowRoot?.adoptedStyleSheets;
    if (styleSheet && !sheets?.includes(styleSheet)) sheets?.push(styleSheet);
  }
}
