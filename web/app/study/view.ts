import { css, html, nothing, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import type { Store } from "../../elements/state/store.ts";
import { errorNote, fileButton, inputValue, switchButton } from "../../elements/views/controls.ts";
import { unfinishedRows } from "../../study/notes.ts";
import { PageElement } from "../page-element.ts";
import type { PageView } from "../view.ts";
import { collectionList, collectionListStyles } from "../work/collection-list.ts";
import { insertUndoably, isTextFile, TextFiles } from "../work/text-files.ts";
import { isJson } from "../work/view-files.ts";
import { studyResults, studyResultsStyles } from "./results.ts";
import { type KeptStudy, SMALL_STUDY, SmallStudy } from "./small-study.ts";

function titleOf({ model, study }: KeptStudy): string {
  return `${model}: “${study.prompts[0]}…”`;
}

class StudyElement extends PageElement {
  static override styles = [
    PageElement.styles,
    studyResultsStyles,
    collectionListStyles,
    css`
      :host {
        max-width: 64em;
      }
      label {
        display: grid;
        gap: 0.5em;
      }
      textarea {
        height: 11em;
        resize: vertical;
      }
      .run {
        gap: 0.6em 1em;
      }
      .open {
        margin-inline-start: auto;
      }
      progress {
        flex: 0 1 16em;
        height: 0.5em;
        accent-color: var(--accent);
      }
    `,
  ];

  readonly #files = new TextFiles(this, {
    wants: (file) => isTextFile(file) || isJson(file),
    take: (text, file) => (isJson(file) ? this.#study.openSaved(text) : this.#replaceText(text, file)),
  });
  #started?: SmallStudy;
  /** The text that a file has replaced. A phone has no key for Undo, and a change of view loses its history. */
  #replaced?: { text: string; by: string };

  get #study(): SmallStudy {
    this.#started ??= new SmallStudy(this.page.models).start();
    return this.#started;
  }

  protected override stores(): Store[] {
    return [this.#study, this.#study.studies, this.#study.text];
  }

  protected override render(): TemplateResult {
    const { busy, progress, studies, text, error } = this.#study;
    const real = !this.page.models.current.isTable;
    return html`<div class="stack">
      <label>
        <span>Paste or drop a page or two of prose, 500 words or so. The model continues up to ${SMALL_STUDY.samples} passages from it, each in five ways.</span>
        <textarea spellcheck="false" dir="auto" .value=${live(text.text)} @input=${(event: Event) => text.write(inputValue(event))}></textarea>
      </label>
      ${this.#replaced && html`<p class="row hint"><span><bdi>${this.#replaced.by}</bdi> took the place of your text.</span>${switchButton("Swap back", () => this.#swapBack(), true, "quiet")}</p>`}
      <div class="row run">
        ${switchButton("Run the study", () => this.#start("run"), real && !busy, "primary")}
        ${busy || this.#study.resumable ? switchButton(busy ? "Stop" : "Continue", () => this.#toggle()) : nothing}
        ${busy ? html`<progress aria-label="Progress" value=${progress?.share ?? 0}></progress>` : nothing}
        <span class="hint" role="status">${this.#status()}</span>
        ${fileButton("Open a file", ".txt,.md,.json,text/plain", (file) => this.#files.open(file), "quiet open")}
      </div>
      ${errorNote(this.#files.error ?? error)}
      ${studies.value ? studyResults(studies.value, busy && progress !== undefined) : nothing}
      ${collectionList("Other studies", studies, titleOf)}
    </div>`;
  }

  #status(): string {
    const { busy, progress, studies } = this.#study;
    if (busy) return `Measuring ${progress?.row ?? "your text"}…`;
    const kept = studies.value;
    const left = kept ? unfinishedRows(kept.study).length : 0;
    if (!kept || left === 0) return this.page.models.current.isTable ? "Load a real model first." : "";
    const { length } = kept.study.rows;
    const { lacks } = this.#study;
    const remedies = { model: `load ${kept.model}`, text: "put back the text that it began with" };
    const advice = lacks.length > 0 ? ` To go on, ${lacks.map((lack) => remedies[lack]).join(" and ")}.` : "";
    return `Unfinished: ${length - left} of ${length} rows are done.${advice}`;
  }

  #start(act: "run" | "continue"): void {
    this.#files.error = undefined;
    void this.#study[act]();
  }

  #toggle(): void {
    if (this.#study.busy) this.#study.interrupt();
    else this.#start("continue");
  }

  #replaceText(text: string, { name }: File): void {
    const field = this.renderRoot.querySelector("textarea");
    if (!field) return;
    const before = field.value;
    field.select();
    insertUndoably(field, text);
    if (before.trim() && before !== field.value) this.#replaced = { text: before, by: name };
  }

  #swapBack(): void {
    const { text } = this.#study;
    const earlier = this.#replaced?.text ?? "";
    this.#replaced = { text: text.text, by: "The earlier text" };
    text.write(earlier);
  }
}

customElements.define("nextword-study-view", StudyElement);

export const studyView: PageView = {
  path: "study",
  label: "Study",
  title: "One run proves nothing",
  lede: "Compare ways of decoding over many runs, beside how your own text really goes on.",
  render: (page) => html`<nextword-study-view .page=${page}></nextword-study-view>`,
};
