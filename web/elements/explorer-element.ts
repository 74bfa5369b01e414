import { css, html, nothing, type TemplateResult } from "lit";
import { BaseElement } from "./base-element.ts";
import { Inside } from "./inside/on-demand.ts";
import { BeamTree } from "./state/beam-tree.ts";
import { Comparison } from "./state/comparison.ts";
import type { Context } from "./state/experiment.ts";
import { OwnText } from "./state/own-text.ts";
import { Run } from "./state/run.ts";
import type { Settings } from "./state/settings.ts";
import { viewStyles } from "./styles/views.ts";
import { beamsView } from "./views/beams.ts";
import { compareView } from "./views/compare.ts";
import { constraintPicker } from "./views/constraint.ts";
import { inputValue, type View } from "./views/controls.ts";
import { moreOptions } from "./views/options.ts";
import { preamble } from "./views/preamble.ts";
import { Copier, shareView } from "./views/share.ts";
import { stagesView } from "./views/stages.ts";
import { revealCursor, textView } from "./views/text.ts";
import { Watch } from "./watch.ts";

const TABS: [Settings["view"], string][] = [
  ["steps", "Step by step"],
  ["compare", "Compare"],
  ["beams", "Beams"],
  ["layers", "Layers"],
];

/**
 * `<nextword-explorer>`: a prompt, and every view of it. Its reader can pick any kind of constraint. It keeps
 * earlier texts in memory, so a slip in the prompt loses nothing.
 */
export class ExplorerElement extends BaseElement {
  static override properties = { run: { attribute: false } };

  static override styles = [
    BaseElement.styles,
    viewStyles,
    css`
      .top {
        display: flex;
        flex-wrap: wrap;
        align-items: start;
        gap: 0.75em 1.75em;
      }
      .top + .sheet {
        margin-top: max(-0.7em, -1cqw);
      }
      .prompt {
        flex: 1 1 18em;
      }
      .prompt textarea {
        font: 1.1em / 1.4 var(--text-font);
      }
      .picker {
        flex: 0 1 auto;
        margin-top: 0.35em;
      }
      .preamble {
        flex-basis: 100%;
      }
      .labelled:not(.picker) > :first-child {
        width: 3.9em;
      }
      .tabs {
        display: flex;
        flex: 0 1 26em;
        padding: 3px;
        border-radius: var(--radius);
        background: var(--surface);
      }
      .tabs button {
        flex: auto;
        min-height: 2.25em;
        padding-inline: 0.6em;
        border-color: transparent;
        background: none;
        color: var(--muted);
        white-space: nowrap;
      }
      .tabs [aria-pressed="true"] {
        border-color: var(--line);
        background: var(--background);
        color: var(--text);
        font-weight: 600;
      }
      .foot {
        display: grid;
        gap: 0.5em;
      }
      .share {
        gap: 0 1.45em;
        font-size: 0.93em;
      }
      .share .quiet {
        padding-inline: 0;
      }
      @container (width < 36em) {
        .top {
          row-gap: 0.5em;
        }
        .picker {
          margin-top: 0;
        }
      }
      @container (width < 26em) {
        .tabs button {
          padding-inline: 0.2em;
          font-size: 0.93em;
          line-height: 1.1;
          white-space: normal;
        }
      }
      @container (width < 68em) {
        .tabs {
          flex: 1 1 100%;
        }
      }
      @container (width >= 68em) {
        .preamble {
          order: 1;
        }
      }
      @container (width >= 46em) {
        .foot > * {
          grid-area: 1 / 1;
        }
        .share {
          place-self: start end;
          margin-top: -0.5em;
        }
        .share [role="status"] {
          order: -1;
        }
      }
    `,
  ];

  /** @internal The page's run, which outlives this element. */
  declare run?: Run;
  protected override readonly placesFailures = true;
  readonly #copier = new Copier(this);
  readonly #inside = new Inside(this, (error) => this.emit("error", { error }));
  /** What decides where the selected token stands. The reader may scroll away until that changes. */
  #place = "";
  #revealed = "";

  constructor() {
    super();
    new Watch(this, () => [this.run]);
  }

  protected renderView(context: Context): TemplateResult {
    const { setup } = context;
    const { prompt, view } = setup.settings;
    const run = this.run ?? this.use(Run, context);
    this.#place = `${view} ${run.cursor} ${prompt}`;
    run.onToken = ({ id, text, logprob, rank }) => this.emit("token", { id, text, logprob, rank });
    const [above, figure] = this.#view(context, run);
    return html`<div class="top">
        <label class="labelled prompt"><span class="hint">Prompt</span>
          <textarea rows="1" dir="auto" spellcheck="false" placeholder="The start of a text" .value=${prompt}
            @input=${(event: Event) => setup.change({ prompt: inputValue(event) })}></textarea>
        </label>
        ${constraintPicker(setup)} ${above}
        <div class="tabs" role="group" aria-label="View">
          ${TABS.map(([id, label]) => html`<button type="button" aria-pressed=${id === view} @click=${() => setup.change({ view: id })}>${label}</button>`)}
        </div>
      </div>
      ${figure}
      <div class="foot">
        ${view === "steps" ? moreOptions(setup, view) : nothing}
        <div class="row share">
          <slot name="share"></slot>
          ${view === "steps" ? shareView(run, this.#copier) : nothing}
        </div>
      </div>`;
  }

  protected override updated(): void {
    super.updated();
    if (this.#place !== this.#revealed) revealCursor(this.renderRoot);
    this.#revealed = this.#place;
  }

  #view(context: Context, run: Run): [above: View, figure: TemplateResult] {
    switch (context.setup.settings.view) {
      case "steps":
        return [
          preamble(run),
          html`${textView(run)}${stagesView(run, { width: this.frame.width, pickable: true })}`,
        ];
      case "compare": {
        const [comparison, own] = [this.use(Comparison, context), this.use(OwnText, context)];
        return [preamble(comparison, own), compareView(comparison, own)];
      }
      case "beams": {
        const tree = this.use(BeamTree, context);
        return [preamble(tree), beamsView(tree)];
      }
      case "layers": {
        const { figures, placeholder } = this.#inside;
        if (!figures) return [nothing, placeholder];
        const layers = this.use(figures.Layers, context).along(run);
        return [preamble(layers), html`${figures.layersView(layers, this.frame.width)}`];
      }
    }
  }
}
