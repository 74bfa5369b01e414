import { css, html, nothing, type TemplateResult } from "lit";
import { formatBytes } from "../../elements/format.ts";
import { TOY } from "../../elements/state/model-choice.ts";
import { savedModels } from "../../elements/state/saved-models.ts";
import type { Offer } from "../../elements/state/shared-model.ts";
import type { Store } from "../../elements/state/store.ts";
import { button, errorNote } from "../../elements/views/controls.ts";
import { PageElement } from "../page-element.ts";
import "./saved-list.ts";
import { restoration } from "../work/restoration.ts";
import { isSavedCopy } from "../work/saved-copy.ts";
import { isTextFile } from "../work/text-files.ts";
import { isJson, ViewFiles } from "../work/view-files.ts";
import { droppedFiles, filesOffer, type PickedFiles } from "./model-files.ts";
import { Picker } from "./picker.ts";
import { rowButton, storageRow, storageRowStyles } from "./storage-row.ts";

/** A dialog for choosing a model and deleting saved ones. Files may be dropped anywhere on the page. */
export class ModelPicker extends PageElement {
  static override styles = [
    PageElement.styles,
    storageRowStyles,
    css`
      dialog {
        width: min(40em, 100vw - 1.5em);
        max-width: none;
        padding: clamp(1em, 4vw, 2em);
        border: 1px solid var(--line);
        border-radius: var(--radius);
        background: var(--background);
        color: var(--text);
        overflow-wrap: anywhere;
      }
      dialog::backdrop {
        background: rgb(10 12 16 / 0.55);
      }
      .stack {
        gap: 1.25em;
      }
      .heading {
        justify-content: space-between;
      }
      form {
        display: flex;
        align-items: center;
        gap: 0.75em;
      }
      form button {
        flex: none;
      }
      [hidden] {
        display: none;
      }
      .drop {
        position: relative;
        display: block;
        padding: 1em;
        border: 1px dashed var(--muted);
        border-radius: var(--radius);
        text-align: center;
        cursor: pointer;
      }
      .drop:has(:focus-visible) {
        outline: 2px solid var(--accent);
      }
      .drop u {
        color: var(--accent);
      }
    `,
  ];

  readonly #picker = new Picker();
  /** It stays true while the dialog is open, so that nothing moves when the last model is deleted. */
  #listsSaved = false;

  open(): void {
    this.#listsSaved = false;
    this.requestUpdate();
    void savedModels.refresh();
    this.#dialog?.showModal();
  }

  protected override firstUpdated(): void {
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") void this.#takeDrop(event.dataTransfer, event.composedPath()[0]);
    };
    addEventListener("dragover", onDrag);
    addEventListener("drop", onDrag);
  }

  protected override stores(): Store[] {
    return [this.#picker];
  }

  protected override willUpdate(): void {
    this.#listsSaved ||= savedModels.entries.length + savedModels.unfinished.length > 0;
  }

  protected override render(): TemplateResult {
    const listed = this.page.site.models.map((model) =>
      this.#row(model, [model.description, model.licence && `${model.licence} licence.`].join(" ")),
    );
    return html`<dialog aria-labelledby="title"><div class="stack">
      <div class="heading"><h2 id="title">Choose a model</h2>${button("Close", () => this.#close(), true, "quiet")}</div>
      <nextword-saved-list ?hidden=${!this.#listsSaved} .page=${this.page} @chosen=${this.#close}></nextword-saved-list>
      <div>
        <h3 id="listed">Models to try</h3>
        <ul aria-labelledby="listed">${this.#row(TOY, "A few dozen words. It needs no download.")}${listed}</ul>
      </div>
      ${this.#lookUpForm()}
      ${errorNote(this.#picker.error)}
      <label class="drop">
        Drop a GGUF file, a recording or a checkpoint’s folder here, or <u>browse</u>.
        <input class="unseen" type="file" multiple @change=${this.#browse} />
      </label>
    </div></dialog>`;
  }

  get #dialog(): HTMLDialogElement | null {
    return this.renderRoot.querySelector("dialog");
  }

  #row(offer: Offer, note: string): TemplateResult {
    const { source, name, bytes } = offer;
    const size = savedModels.has(source) ? "saved copy" : bytes ? formatBytes(bytes) : "(size unknown)";
    const action =
      source === this.page.models.current.source
        ? html`<span class="hint">In use</span>`
        : rowButton(offer === TOY ? "Use" : `Load ${size}`, name, () => this.#load(offer));
    return storageRow(name, note, action);
  }

  #lookUpForm(): TemplateResult {
    const { found, searching } = this.#picker;
    const submit = (event: SubmitEvent): void => {
      event.preventDefault();
      const text = new FormData(event.target as HTMLFormElement).get("source");
      if (!searching) void this.#picker.lookUp(String(text));
    };
    return html`<div>
      <h3 id="other">A Hugging Face name, or a web address</h3>
      <form @submit=${submit}>
        <input type="text" name="source" required aria-labelledby="other" placeholder="owner/name" autocapitalize="off" spellcheck="false" />
        <button>${searching ? "Looking…" : "Look up"}</button>
      </form>
      <div role="status">${found ? html`<ul>${this.#row(found, String(found.source))}</ul>` : nothing}</div>
    </div>`;
  }

  #browse(event: Event): void {
    const input = event.target as HTMLInputElement;
    void this.#takeFiles({ files: [...(input.files ?? [])] });
    input.value = "";
  }

  /** While the dialog is open, nothing behind it gets a file. */
  async #takeDrop(transfer: DataTransfer, target: EventTarget): Promise<void> {
    const files = [...transfer.files];
    const [file, another] = files;
    // A folder that cannot be read is passed on as it is, and loading says what is wrong.
    const picked = droppedFiles(transfer).catch(() => ({ files }));
    if (file && !another && !this.#dialog?.open) {
      const view = ViewFiles.wanting(file);
      if (view) return view.open(file, target);
      if (isTextFile(file)) return this.#passToWrite(file);
      if (isJson(file) && (await isSavedCopy(file))) return restoration.open(file);
    }
    await this.#takeFiles(await picked);
  }

  async #passToWrite(file: File): Promise<void> {
    location.hash = "write";
    await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
    await new Promise(requestAnimationFrame);
    await ViewFiles.wanting(file)?.open(file);
  }

  async #takeFiles(picked: PickedFiles): Promise<void> {
    if (picked.files.length > 0) this.#load(await filesOffer(picked));
  }

  #load(offer: Offer): void {
    this.#close();
    this.page.device.choose(offer);
  }

  #close(): void {
    this.#dialog?.close();
  }
}

customElements.define("nextword-model-picker", ModelPicker);
