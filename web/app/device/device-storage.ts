import { css, html, nothing, type TemplateResult } from "lit";
import { formatBytes, plural } from "../../elements/format.ts";
import { savedModels } from "../../elements/state/saved-models.ts";
import { type Store, toError } from "../../elements/state/store.ts";
import { button, errorNote, type View } from "../../elements/views/controls.ts";
import { PageElement } from "../page-element.ts";
import "./saved-list.ts";
import { chatPrompts } from "../chat/prompts.ts";
import { type CopyState, offlineCopy } from "../offline/offline-copy.ts";
import type { Page } from "../page.ts";
import { persistence } from "./persistence.ts";
import { deleteRows, savedRows } from "./saved-rows.ts";
import { rowButton, storageRow, storageRowStyles } from "./storage-row.ts";

const NO_COPY: Record<Exclude<CopyState, "saved">, string> = {
  saving: "This page is not yet saved for offline use.",
  erased: "This page does not work offline, as you deleted its copy.",
  storage: "This page does not work offline, as this browser’s storage is full or refused.",
  network: "This page does not work offline, as some of its files could not be fetched.",
  insecure: "This page does not work offline, as its address is not HTTPS.",
};

/** What would really work with the network off. */
export function offlineStatus({ models: { current } }: Page): TemplateResult {
  const { state } = offlineCopy;
  if (state !== "saved") return html`${NO_COPY[state]}`;
  const name = html`<bdi>${current.name}</bdi>`;
  if (savedModels.has(current.source)) return html`This page and ${name} are saved, and work offline.`;
  if (current.isTable) return html`This page is saved, and works offline.`;
  if (typeof current.source !== "string")
    return html`This page works offline, but you must choose ${name} again.`;
  return html`This page works offline, but ${name} is not saved.`;
}

/** The large things that the page keeps: the models, what they have read of its chats, and its own copy. */
export class DeviceStorage extends PageElement {
  static override styles = [
    PageElement.styles,
    storageRowStyles,
    css`
      .stack {
        gap: 1.25em;
      }
      .row button {
        padding-inline: 0;
      }
    `,
  ];

  #error?: Error;

  /** A download in another tab goes on, and stays in the list. */
  async eraseAll(): Promise<void> {
    const { offered, starter } = this.page.models;
    for (const shared of [offered, starter]) shared?.cancel();
    await offlineCopy.erase();
    await savedModels.refresh();
    this.#error = await deleteRows(this.page, savedRows(this.page)).then(() => undefined, toError);
    this.requestUpdate();
  }

  protected override stores(): Store[] {
    return [offlineCopy, persistence, chatPrompts];
  }

  protected override firstUpdated(): void {
    void persistence.refresh();
    void chatPrompts.refresh();
  }

  protected override render(): TemplateResult {
    return html`<div class="stack">
      <nextword-saved-list .page=${this.page}></nextword-saved-list>
      ${this.#chatsRead()}
      <div><h3>Offline use</h3><ul>${this.#copyRow()}</ul></div>
      ${errorNote(this.#error)} ${this.#promise()}
    </div>`;
  }

  #chatsRead(): View {
    const { entries } = chatPrompts;
    if (entries.length === 0) return nothing;
    const name = `What the model has read of ${plural(entries.length, "chat")}`;
    const size = formatBytes(entries.reduce((sum, { bytes }) => sum + bytes, 0));
    const remove = async (): Promise<void> => {
      this.#error = await chatPrompts.deleteAll().then(() => undefined, toError);
      this.requestUpdate();
    };
    const note = `${size} · It lets a chat go on at once after a reload. Deleting it loses no message.`;
    return html`<div><h3>Chats</h3><ul>${storageRow(name, note, rowButton("Delete", name, remove, true, "quiet"))}</ul></div>`;
  }

  #copyRow(): TemplateResult {
    const { state, bytes } = offlineCopy;
    const name = "The copy of this page";
    const saved = state === "saved";
    const toggle = (): unknown => (saved ? offlineCopy.erase() : offlineCopy.save());
    const enabled = state !== "saving" && state !== "insecure";
    const action = rowButton(saved ? "Delete" : "Save", name, toggle, enabled, "quiet");
    return storageRow(name, saved ? formatBytes(bytes) : NO_COPY[state], action);
  }

  #promise(): TemplateResult {
    const { granted, asked } = persistence;
    if (granted)
      return html`<p class="hint" role="status">The browser has agreed to keep all this until you delete it.</p>`;
    return html`<div class="row">
      <p class="hint" role="status">
        The browser has ${asked ? "not agreed" : "not been asked"} to keep all this. It may clear it when the disk runs
        low, and Safari does so after seven days of use without a visit to this site.
      </p>
      ${asked ? nothing : button("Ask the browser to keep it", () => persistence.ask(), true, "quiet")}
    </div>`;
  }
}

customElements.define("nextword-device-storage", DeviceStorage);
