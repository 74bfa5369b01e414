import { css, html, nothing, type TemplateResult } from "lit";
import { formatBytes, plural } from "../../elements/format.ts";
import type { Store } from "../../elements/state/store.ts";
import { button, errorNote, fileButton, switchButton } from "../../elements/views/controls.ts";
import { download } from "../../elements/views/share.ts";
import { PageElement } from "../page-element.ts";
import { restoration } from "./restoration.ts";
import { printCopy } from "./saved-copy.ts";
import { type Holding, work } from "./work.ts";

function row(holding: Holding): TemplateResult {
  const { name, aside, entries } = holding;
  const label = aside ? `${holding.label}, from another tab` : holding.label;
  const { size } = new Blob(entries.map(([, text]) => text));
  const save = (): void => download(`nextword-${name}.json`, printCopy([holding]));
  const erase = (): void => {
    if (confirm(`Erase “${label}” from this browser? This cannot be undone.`)) work.erase(holding);
  };
  return html`<li>
    <p>${label} <span class="hint">${entries.length > 1 ? `${plural(entries.length, "item")}, ` : ""}${formatBytes(size)}</span></p>
    <button type="button" class="quiet" aria-label="Save a copy: ${label}" @click=${save}>Save a copy</button>
    <button type="button" class="quiet" aria-label="Erase: ${label}" @click=${erase}>Erase</button>
  </li>`;
}

/** Shows what the page keeps about its reader, and saves, restores or erases it. The models go in its slot. */
class KeptElement extends PageElement {
  static override properties = { open: { state: true } };

  static override styles = [
    PageElement.styles,
    css`
      :host {
        max-width: 44em;
        margin-top: 0.75em;
      }
      summary {
        padding-block: 0.3em;
      }
      summary h2 {
        display: inline;
        font: inherit;
      }
      .stack {
        gap: 1em;
        margin-top: 0.5em;
      }
      .stack > button {
        justify-self: start;
      }
      .outcome:has(p),
      .error {
        margin-top: 0.75em;
      }
      li {
        display: flex;
        align-items: center;
        border-bottom: 1px solid var(--line);
      }
      li p {
        flex: 1;
        padding-block: 0.4em;
      }
      li .hint {
        white-space: nowrap;
      }
    `,
  ];

  declare private open?: boolean;

  #reported = restoration.outcome;

  protected override stores(): Store[] {
    return this.open ? [work, restoration] : [restoration];
  }

  /** A copy may be dropped anywhere on the page, and what came of it is said here. */
  protected override willUpdate(): void {
    const { outcome } = restoration;
    if (outcome && outcome !== this.#reported) {
      this.open = true;
      void this.updateComplete.then(() =>
        this.renderRoot.querySelector(".outcome")?.scrollIntoView({ block: "center" }),
      );
    }
    this.#reported = outcome;
  }

  protected override render(): TemplateResult {
    const toggle = ({ target }: Event): void => {
      this.open = (target as HTMLDetailsElement).open;
    };
    return html`<details .open=${this.open === true} @toggle=${toggle}>
      <summary><h2>What this page keeps</h2></summary>
      ${this.open ? this.#contents() : nothing}
    </details>`;
  }

  #contents(): TemplateResult {
    const holdings = work.holdings();
    const { sentences = [], error } = restoration.outcome ?? {};
    const saveAll = (): void => download("nextword-everything.json", printCopy(work.holdings()));
    return html`<div class="stack">
      <p class="hint">Your work is kept in this browser only, until you erase it. The browser’s history also holds the addresses of Explore, with their prompts.</p>
      ${holdings.length > 0 ? html`<ul aria-label="Your work">${holdings.map(row)}</ul>` : html`<p role="status">None of your work is stored.</p>`}
      <div>
        <div class="row">
          ${button("Save a copy of everything", saveAll, holdings.length > 0)}
          ${fileButton("Restore a copy", ".json", (file) => restoration.open(file))}
        </div>
        <div class="outcome" role="status">${sentences.map((sentence) => html`<p class="notice">${sentence}</p>`)}</div>
        ${errorNote(error)}
      </div>
      <slot></slot>
      ${switchButton("Erase everything", () => this.#eraseAll())}
    </div>`;
  }

  #eraseAll(): void {
    if (!confirm("Erase all your work, the saved models and the offline copy? This cannot be undone."))
      return;
    work.erase();
    restoration.dismiss();
    this.dispatchEvent(new Event("erase-all", { bubbles: true, composed: true }));
  }
}

customElements.define("nextword-kept", KeptElement);
