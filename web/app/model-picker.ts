import { css, html, nothing, type TemplateResult } from "lit";
import { formatBytes, nameOf } from "../elements/format.ts";
import { TOY } from "../elements/state/model-choice.ts";
import type { Offer } from "../elements/state/shared-model.ts";
import type { Store } from "../elements/state/store.ts";
import { button, errorNote, type View } from "../elements/views/controls.ts";
import { PageElement } from "./page-element.ts";
import { filesOffer, Picker } from "./state/picker.ts";

/** A dialog for choosing a model and deleting saved ones. Files may be dropped anywhere on the page. */
export class ModelPicker extends PageElement {
  static override styles = [
    PageElement.styles,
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
      h3 {
        margin-bottom: 0.4em;
        font-size: 1em;
        font-weight: 600;
      }
      li,
      form {
        display: flex;
        align-items: center;
        justify-content: space-between;
        gap: 0.75em;
      }
      li {
        padding-block: 0.55em;
        border-bottom: 1px solid var(--line);
      }
      li button,
      form button,
      li > .hint {
        flex: none;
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
  #listening?: AbortController;

  open(): void {
    this.#dialog?.showModal();
    void this.#picker.refresh();
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#listening = new AbortController();
    const onDrag = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") this.#takeFiles(event.dataTransfer.files);
    };
    addEventListener("dragover", onDrag, { signal: this.#listening.signal });
    addEventListener("drop", onDrag, { signal: this.#listening.signal });
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#listening?.abort();
  }

  protected override stores(): Store[] {
    return [this.#picker];
  }

  protected override render(): TemplateResult {
    const listed = this.page.site.models.map((model) =>
      this.#row(model, [model.description, model.licence && `${model.licence} licence.`].join(" ")),
    );
    return html`<dialog aria-labelledby="title"><div class="stack">
      <div class="heading"><h2 id="title">Choose a model</h2>${button("Close", () => this.#dialog?.close(), true, "quiet")}</div>
      <ul aria-label="Models">${this.#row(TOY, "A few dozen words. It needs no download.")}${listed}</ul>
      ${this.#lookUpForm()}
      ${errorNote(this.#picker.error)}
      <label class="drop">
        Drop a GGUF file, a recording or a checkpoint’s files here, or <u>browse</u>.
        <input class="unseen" type="file" multiple @change=${this.#browse} />
      </label>
      ${this.#savedList()}
    </div></dialog>`;
  }

  get #dialog(): HTMLDialogElement | null {
    return this.renderRoot.querySelector("dialog");
  }

  #row(offer: Offer & { cached?: boolean }, note: string): TemplateResult {
    const saved = offer.cached || this.#picker.saved.some(({ source }) => source === offer.source);
    const size = saved ? "saved copy" : offer.bytes ? formatBytes(offer.bytes) : "(size unknown)";
    const label = offer === TOY ? "Use" : `Load ${size}`;
    const action =
      offer.source === this.page.models.current.source
        ? html`<span class="hint">In use</span>`
        : html`<button type="button" aria-label="${label}: ${offer.name}" @click=${() => this.#load(offer)}>${label}</button>`;
    return html`<li><div><b><bdi>${offer.name}</bdi></b><p class="hint">${note}</p></div>${action}</li>`;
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

  #savedList(): View {
    const { saved } = this.#picker;
    if (saved.length === 0) return nothing;
    const rows = saved.map((entry) => {
      const name = nameOf(entry.source);
      return html`<li>
        <p title=${entry.source}><bdi>${name}</bdi> <span class="hint">${formatBytes(entry.bytes)}</span></p>
        <button type="button" class="quiet" aria-label="Delete ${name}" @click=${() => this.#picker.delete(entry)}>Delete</button>
      </li>`;
    });
    return html`<div><h3 id="saved">Saved on this device</h3><ul aria-labelledby="saved">${rows}</ul></div>`;
  }

  #browse(event: Event): void {
    const input = event.target as HTMLInputElement;
    if (input.files) this.#takeFiles(input.files);
    input.value = "";
  }

  #takeFiles(files: FileList): void {
    if (files.length > 0) this.#load(filesOffer([...files]));
  }

  #load(offer: Offer): void {
    this.#dialog?.close();
    void this.page.models.load(offer);
  }
}

customElements.define("nextword-model-picker", ModelPicker);
