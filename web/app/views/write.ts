import { css, html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { loadIfFree } from "../../elements/complete/complete-element.ts";
import type { Store } from "../../elements/state/store.ts";
import { inputValue } from "../../elements/views/controls.ts";
import { PageElement } from "../page-element.ts";
import { Draft } from "../state/draft.ts";
import type { PageView } from "./view.ts";

class WriteElement extends PageElement {
  static override styles = [
    PageElement.styles,
    css`
      :host {
        max-width: 48em;
      }
      textarea.reading {
        display: block;
        max-width: none;
        height: min(26em, 52vh);
        padding: 0.9em 1.1em;
        resize: vertical;
      }
      .keys {
        margin-top: 0.8em;
        column-gap: 1.75em;
      }
      kbd {
        padding: 0.1em 0.45em;
        border: 1px solid var(--line);
        border-radius: 4px;
        color: var(--text);
        font: inherit;
      }
      .notice {
        margin-bottom: 1.25em;
      }
      .error {
        margin-top: 1.25em;
      }
      @media (pointer: coarse) {
        .keys > :not(.tap) {
          display: none;
        }
      }
      @media not (pointer: coarse) {
        .tap {
          display: none;
        }
      }
    `,
  ];

  readonly #draft = new Draft();

  override connectedCallback(): void {
    super.connectedCallback();
    const { offered } = this.page.models;
    if (offered && !this.page.pending) void loadIfFree(offered);
  }

  protected override stores(): Store[] {
    return [this.#draft];
  }

  protected override render(): TemplateResult {
    const { current } = this.page.models;
    const toyNotice = html`<p class="notice">The toy table knows only a few sentences, such as “The cat sat on the”. Load a real model to write anything.</p>`;
    const unsaved = html`<p class="error" role="alert">This browser will not store the draft, so copy it before you leave.</p>`;
    // Spell checking is off because some browsers do it on a server.
    return html`${current.isTable ? toyNotice : nothing}
      <textarea id="draft" class="reading" aria-label="Your draft" placeholder="Start writing" spellcheck="false"
        .value=${live(this.#draft.text)} @input=${(event: Event) => this.#draft.write(inputValue(event))}></textarea>
      <nextword-complete for="draft" .shared=${current}></nextword-complete>
      <p class="row keys hint">
        <span><kbd>Tab</kbd> accepts</span>
        <span><kbd>Ctrl</kbd> or <kbd>Alt</kbd> + <kbd>→</kbd> takes one word</span>
        <span><kbd>Esc</kbd> dismisses</span>
        <span class="tap">Tap a suggestion to accept it.</span>
      </p>
      ${this.#draft.saved ? nothing : unsaved}`;
  }
}

customElements.define("nextword-write-view", WriteElement);

export const writeView: PageView = {
  path: "write",
  label: "Write",
  title: "Write with suggestions",
  lede: "The model offers the next few words as you type. It works offline, and your draft stays on this device.",
  render: (page) => html`<nextword-write-view .page=${page}></nextword-write-view>`,
};
