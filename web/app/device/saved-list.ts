import { css, html, nothing, type TemplateResult } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { formatBytes } from "../../elements/format.ts";
import { isKeyOf, savedModels } from "../../elements/state/saved-models.ts";
import { toError } from "../../elements/state/store.ts";
import { errorNote, type View } from "../../elements/views/controls.ts";
import { PageElement } from "../page-element.ts";
import { deleteRows, type SavedRow, savedRows } from "./saved-rows.ts";
import { rowButton, storageRow, storageRowStyles } from "./storage-row.ts";

const POLL_MILLISECONDS = 1000;

/** The models on this device. It sends "chosen" when the reader loads one. */
export class SavedList extends PageElement {
  static override styles = [
    PageElement.styles,
    storageRowStyles,
    css`
      .error {
        margin-top: 0.75em;
      }
    `,
  ];

  /** A deleted row keeps its place while it is in sight, so that a second click or tap cannot hit the next one. */
  readonly #deleted = new Map<string, SavedRow>();
  #poll?: ReturnType<typeof setInterval>;
  #error?: Error;

  protected override firstUpdated(): void {
    new IntersectionObserver((changes) => this.#watch(changes.at(-1)?.isIntersecting === true)).observe(this);
  }

  protected override render(): TemplateResult {
    const saved = savedRows(this.page);
    const gone = [...this.#deleted.values()].filter(({ id }) => !saved.some((row) => row.id === id));
    const rows = [...saved, ...gone].sort((a, b) => a.name.localeCompare(b.name) || (a.id < b.id ? -1 : 1));
    const total = saved.reduce((sum, { bytes }) => sum + bytes, 0);
    return html`<h3><span id="title">Models on this device</span>
        <span class="hint" role="status">${saved.length > 0 ? `${formatBytes(total)} in all` : "None"}</span></h3>
      <ul aria-labelledby="title">${repeat(
        rows,
        ({ id }) => id,
        (row) => this.#row(row, gone.includes(row)),
      )}</ul>
      ${errorNote(this.#error)}`;
  }

  #row(row: SavedRow, gone: boolean): TemplateResult {
    const { name, note, bytes, state } = row;
    const label = gone ? "Deleted" : "Delete";
    const remove = rowButton(label, name, () => this.#delete(row), !gone && state !== "downloading", "quiet");
    const details = [formatBytes(bytes), note].filter(Boolean).join(" · ");
    return storageRow(name, details, html`${this.#loadButton(row, gone)}${remove}`, gone);
  }

  #loadButton({ name, offer, state, entries }: SavedRow, gone: boolean): View {
    const { models, device } = this.page;
    if (entries.some(({ key }) => isKeyOf(key, models.current.source)))
      return html`<span class="hint">In use</span>`;
    if (!offer || state === "downloading") return nothing;
    const load = (): void => {
      device.choose(offer);
      this.dispatchEvent(new Event("chosen"));
    };
    return rowButton(state === "whole" ? "Load" : "Resume", name, load, !gone);
  }

  async #delete(row: SavedRow): Promise<void> {
    this.#deleted.set(row.id, row);
    this.#error = await deleteRows(this.page, [row]).then(() => undefined, toError);
    this.requestUpdate();
  }

  #watch(inSight: boolean): void {
    clearInterval(this.#poll);
    if (inSight) {
      void savedModels.refresh();
      // A download tells nobody how far it has come, nor that its tab has closed.
      const isBusy = (): boolean => savedModels.unfinished.some(({ active }) => active);
      this.#poll = setInterval(() => isBusy() && savedModels.refresh(), POLL_MILLISECONDS);
    } else {
      this.#deleted.clear();
      this.#error = undefined;
      this.requestUpdate();
    }
  }
}

customElements.define("nextword-saved-list", SavedList);
