import { css, html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import type { Store } from "../../elements/state/store.ts";
import { errorNote, inputValue } from "../../elements/views/controls.ts";
import { PageElement } from "../page-element.ts";
import type { PageView } from "../view.ts";
import { Draft, plainText } from "../work/draft.ts";
import { insertUndoably, isTextFile, TextFiles } from "../work/text-files.ts";

// The first release stored these for the whole origin. That is still version 1.
const DRAFT = plainText("draft", "Draft", { shared: true });
const DRAFT_CONTEXT = plainText("draft-context", "Context of the draft", { shared: true });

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
      details {
        margin-top: 1.25em;
      }
      details .hint {
        margin-block: 0.5em;
      }
      #context {
        display: block;
        height: 7em;
        /* Phones zoom in on a field with smaller text. */
        font-size: max(1em, 16px);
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

  readonly #draft = new Draft(DRAFT);
  readonly #context = new Draft(DRAFT_CONTEXT);
  readonly #files = new TextFiles(this, {
    wants: isTextFile,
    take: (text, _file, target) => this.#insert(text, target),
  });
  /** Tab would send a writer's next words elsewhere whenever it finds no suggestion, so after typing it stays. */
  #holdsTab = false;

  #wasShown = false;

  constructor() {
    super();
    // Chromium has one undo history for the whole page, so Undo in another view could reach these fields unseen.
    this.addEventListener("beforeinput", (event) => this.#shown || event.preventDefault());
  }

  get #shown(): boolean {
    return this.page.route[0] === writeView.path;
  }

  protected override willUpdate(): void {
    if (this.#shown && !this.#wasShown) void this.page.device.loadSaved();
    this.#wasShown = this.#shown;
  }

  protected override stores(): Store[] {
    return [this.#draft, this.#context];
  }

  protected override render(): TemplateResult {
    const { current } = this.page.models;
    const toyNotice = html`<p class="notice">The toy table knows only a few sentences, such as “The cat sat on the”. Load a real model to write anything.</p>`;
    // Spell checking is off because some browsers do it on a server.
    return html`${current.isTable ? toyNotice : nothing}
      <textarea id="draft" class="reading" aria-label="Your draft" aria-describedby="keys" placeholder="Start writing" spellcheck="false"
        .value=${live(this.#draft.text)} @input=${this.#write} @keydown=${this.#key} @keyup=${this.#key} @blur=${this.#freeTab}></textarea>
      <nextword-complete for="draft" hint="" .context=${this.#context.text} .shared=${current}></nextword-complete>
      <p id="keys" class="row keys hint">
        <span><kbd>Tab</kbd> accepts</span>
        <span><kbd>Ctrl</kbd> or <kbd>Alt</kbd> + <kbd>→</kbd> takes one word</span>
        <span><kbd>Esc</kbd> dismisses, and lets <kbd>Tab</kbd> leave</span>
        <span class="tap">Tap a suggestion to accept it.</span>
      </p>
      <details>
        <summary>Context${this.#context.text.trim() ? " (in use)" : ""}</summary>
        <p id="about-context" class="hint">Paste the mail that you are answering, or some notes. Suggestions will draw on its names and words.</p>
        <textarea id="context" aria-label="Context" aria-describedby="about-context" spellcheck="false"
          .value=${live(this.#context.text)} @input=${(event: Event) => this.#context.write(inputValue(event))}></textarea>
      </details>
      ${errorNote(this.#files.error)}`;
  }

  #write(event: Event): void {
    this.#holdsTab = true;
    this.#files.error = undefined;
    this.#draft.write(inputValue(event));
  }

  /** A file goes in at the caret of the field that it was dropped on, or else of the draft, and replaces nothing. */
  #insert(text: string, target?: EventTarget): void {
    const field = target instanceof HTMLTextAreaElement ? target : this.renderRoot.querySelector("textarea");
    if (!field) return;
    field.selectionStart = field.selectionEnd;
    insertUndoably(field, text);
  }

  /** An Escape that dismisses a suggestion arrives only as it comes up. */
  #key(event: KeyboardEvent): void {
    const { type, key, shiftKey, ctrlKey, altKey, metaKey } = event;
    const plainTab = type === "keydown" && key === "Tab" && !(shiftKey || ctrlKey || altKey || metaKey);
    if (plainTab && this.#holdsTab) event.preventDefault();
    if (key === "Escape") this.#freeTab();
  }

  #freeTab(): void {
    this.#holdsTab = false;
  }
}

customElements.define("nextword-write-view", WriteElement);

export const writeView: PageView = {
  path: "write",
  label: "Write",
  title: "Write with suggestions",
  lede: "The model offers the next few words as you type. Your draft stays on this device.",
  stays: true,
  render: (page) => html`<nextword-write-view .page=${page}></nextword-write-view>`,
};
