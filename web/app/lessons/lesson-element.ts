import { css, html, nothing, type TemplateResult } from "lit";
import type { Context } from "../../elements/state/experiment.ts";
import { ModelChoice } from "../../elements/state/model-choice.ts";
import { DEFAULTS } from "../../elements/state/settings.ts";
import { Setup } from "../../elements/state/setup.ts";
import type { Store } from "../../elements/state/store.ts";
import { PageElement } from "../page-element.ts";
import { BatchingTest, batchingStyles, batchingView } from "./batching.ts";
import type { Lesson } from "./lesson.ts";

type Try = Lesson["tries"][number];

/** One lesson: its text, things to try, and a live figure with settings of its own. */
class LessonElement extends PageElement {
  static override properties = { lesson: { attribute: false }, tried: { state: true } };

  static override styles = [
    PageElement.styles,
    batchingStyles,
    css`
      .intro {
        display: grid;
        gap: 0.9em 4em;
        align-items: start;
      }
      @media (width >= 60em) {
        .intro {
          grid-template-columns: 1fr 1fr;
        }
      }
      .words,
      .tries {
        display: grid;
        gap: 0.7em;
      }
      .tries {
        padding: 1.1em 1.25em;
        border-radius: var(--radius);
        background: var(--surface);
      }
      .tries [role="status"] {
        min-height: 2.9em;
      }
      [aria-pressed="true"] {
        border-color: var(--accent);
        background: var(--accent);
        color: var(--background);
      }
      .figure {
        margin-top: 0.5em;
        padding-top: 1.6em;
        border-top: 1px solid var(--line);
      }
    `,
  ];

  declare lesson: Lesson;
  declare private tried?: Try;
  #context?: Context;
  #batching?: BatchingTest;

  override connectedCallback(): void {
    super.connectedCallback();
    const { table, settings, figure } = this.lesson;
    const models = table ? new ModelChoice({ name: "Table", source: { table } }) : this.page.models;
    this.#context = { models, setup: this.#context?.setup ?? new Setup(settings) };
    if (figure === "batching") this.#batching = new BatchingTest(this.#context).start();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#batching?.stop();
    if (this.lesson.table) this.#context?.models.dispose();
  }

  protected override stores(): (Store | undefined)[] {
    return [this.#batching];
  }

  protected override render(): TemplateResult {
    const { title, text, toyLimit, tries } = this.lesson;
    return html`<div class="stack">
      <div class="intro">
        <div class="words">
          <h2>${title}</h2>
          <p class="reading">${text}</p>
          ${toyLimit && this.page.models.current.isTable ? html`<p class="hint">${toyLimit}</p>` : nothing}
        </div>
        ${tries.length > 0 ? this.#tries() : nothing}
      </div>
      <div class="figure">${this.#figure()}</div>
    </div>`;
  }

  #tries(): TemplateResult {
    const buttons = this.lesson.tries.map(
      (each) =>
        html`<button type="button" aria-pressed=${each === this.tried} @click=${() => this.#toggle(each)}>${each.label}</button>`,
    );
    return html`<div class="tries" role="group" aria-labelledby="try">
      <p class="title" id="try">Try it</p>
      <div class="row">${buttons}</div>
      <p role="status">${this.tried?.notice ?? html`<span class="hint">Each button changes the figure below.</span>`}</p>
    </div>`;
  }

  #figure(): TemplateResult {
    if (this.#batching) return batchingView(this.#batching);
    const context = this.#context;
    if (this.lesson.figure === "compare")
      return html`<nextword-compare .context=${context}></nextword-compare>`;
    if (this.lesson.figure === "beams") return html`<nextword-beams .context=${context}></nextword-beams>`;
    return html`<nextword-stages .context=${context}></nextword-stages>`;
  }

  #toggle(attempt: Try): void {
    this.tried = attempt === this.tried ? undefined : attempt;
    const setup = this.#context?.setup;
    setup?.change({
      ...DEFAULTS,
      seed: setup.settings.seed,
      ...this.lesson.settings,
      ...this.tried?.settings,
    });
  }
}

customElements.define("nextword-lesson", LessonElement);
