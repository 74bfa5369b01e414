import { css, html, nothing, type TemplateResult } from "lit";
import { BaseElement } from "../../elements/base-element.ts";
import { Inside } from "../../elements/inside/on-demand.ts";
import { BeamTree } from "../../elements/state/beam-tree.ts";
import { Comparison } from "../../elements/state/comparison.ts";
import { constraintSource } from "../../elements/state/constraint.ts";
import { type Context, type Experiment, pace } from "../../elements/state/experiment.ts";
import { ModelChoice } from "../../elements/state/model-choice.ts";
import { OwnText } from "../../elements/state/own-text.ts";
import { Run } from "../../elements/state/run.ts";
import {
  DEFAULTS,
  laterSeed,
  SETTING_KEYS,
  type Settings,
  type Typed,
  typedPart,
} from "../../elements/state/settings.ts";
import { stageCards } from "../../elements/state/stage-cards.ts";
import { viewStyles } from "../../elements/styles/views.ts";
import { beamsView } from "../../elements/views/beams.ts";
import { singly } from "../../elements/views/clicks.ts";
import { compareView } from "../../elements/views/compare.ts";
import { button, switchButton } from "../../elements/views/controls.ts";
import { preamble } from "../../elements/views/preamble.ts";
import { stagesFigure } from "../../elements/views/stages.ts";
import { tokenName } from "../../elements/views/token.ts";
import type { Page } from "../page.ts";
import { readingStyles } from "../page-element.ts";
import { BatchingTest, batchingStyles, batchingView } from "./batching.ts";
import type { Lesson, Stages, Try } from "./lesson.ts";
import type { LessonSetup } from "./setup.ts";

/** Below this width in ems, the buttons stand between the text and the figure. */
const ONE_COLUMN = 56;
/** Changing these leaves a button's experiment in place. */
const INCIDENTAL: readonly string[] = ["seed", "stage", "strategy", "selection"];

type Work = Pick<Experiment, "context" | "error">;

function stagesOf({ context, trace, traced, rows, reading }: Run): Stages | undefined {
  if (!trace || reading) return undefined;
  const cards = stageCards(trace, traced, rows);
  return {
    settings: traced,
    trace,
    top: trace.stages[0].top[0],
    card: (kind) => cards.find((card) => card.kind === kind),
    quote: (token) => `“${tokenName(context, token)}”`,
  };
}

/** One lesson: its text, things to try, and a live figure with settings of its own. */
class LessonElement extends BaseElement {
  static override properties = {
    page: { attribute: false },
    lesson: { attribute: false },
    setup: { attribute: false },
  };

  static override styles = [
    BaseElement.styles,
    viewStyles,
    readingStyles,
    batchingStyles,
    css`
      .opening,
      .words,
      .tries {
        display: grid;
        gap: 0.7em 4em;
        align-items: start;
      }
      .tries {
        padding: 1.1em 1.25em;
        border-radius: var(--radius);
        background: var(--surface);
        scroll-margin-top: 0.3em;
      }
      .tries [aria-pressed="true"] {
        border-color: var(--accent);
        background: var(--accent);
        color: var(--background);
      }
      .tries button.yours {
        min-height: 24px;
        padding: 0;
        overflow: hidden;
        text-align: start;
        text-overflow: ellipsis;
        white-space: nowrap;
      }
      .observation {
        min-height: 2lh;
      }
      .observation[aria-busy="true"]::before {
        content: "The model is at work…";
        color: var(--muted);
      }
      button.reset {
        justify-self: start;
        padding-inline: 0;
      }
      /* The observation says this already. */
      .finding {
        display: none;
      }
      .stack .layers .said {
        min-height: 0;
      }
      @container (width >= ${ONE_COLUMN}em) {
        .opening {
          grid-template-columns: 1fr 1fr;
          padding-bottom: 1.6em;
          border-bottom: 1px solid var(--line);
        }
      }
      @container (width < 36em) {
        h2 {
          font-size: 1.5em;
        }
        .reading {
          font-size: 1.1em;
          line-height: 1.45;
        }
        .tries {
          gap: 0.4em;
          padding: 0.55em 0.7em;
          font-size: 0.9em;
        }
        .tries .title {
          display: none;
        }
        .tries .row {
          gap: 0.35em;
        }
        .tries button {
          flex: auto;
          padding-inline: 0.5em;
        }
        .observation {
          min-height: 3lh;
          line-height: 1.3;
        }
      }
    `,
  ];

  declare page: Page;
  declare lesson: Lesson;
  declare setup: LessonSetup;
  protected override readonly placesFailures = true;
  readonly #inside = new Inside(this);

  override connectedCallback(): void {
    const { table } = this.lesson;
    const models = table ? new ModelChoice({ name: "Table", source: { table } }) : this.page.models;
    this.context = { models, setup: this.setup };
    super.connectedCallback();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    if (this.lesson.table) this.context?.models.dispose();
  }

  protected renderView(context: Context): TemplateResult {
    const { title, text, toyLimit, tries } = this.lesson;
    const [experiment, figure, observation] = this.#figure(context);
    return html`<div class="opening">
        <div class="words">
          <h2>${title}</h2>
          <p class="reading">${text}</p>
          ${toyLimit && context.models.current.isTable ? html`<p class="hint">${toyLimit}</p>` : nothing}
        </div>
        ${tries.length > 0 ? this.#tries(experiment, observation) : nothing}
      </div>
      ${figure}
      ${this.setup.changed ? button("Reset this lesson", () => this.setup.reset(), true, "quiet reset") : nothing}`;
  }

  #figure(context: Context): [Work, figure: TemplateResult, observation?: string] {
    const { lesson } = this;
    switch (lesson.figure) {
      case "stages": {
        const run = this.use(Run, context);
        const stages = run.error ? undefined : stagesOf(run);
        return [run, stagesFigure(run, this.frame.width), stages && lesson.observe(stages)];
      }
      case "compare": {
        const [comparison, own] = [this.use(Comparison, context), this.use(OwnText, context)];
        return [
          comparison,
          html`${preamble(comparison, own)}${compareView(comparison, own)}`,
          comparison.settled ? lesson.observe(comparison, own) : undefined,
        ];
      }
      case "beams": {
        const tree = this.use(BeamTree, context);
        return [tree, html`${preamble(tree)}${beamsView(tree)}`, tree.outcome && lesson.observe(tree)];
      }
      case "batching": {
        const test = this.use(BatchingTest, context);
        return [test, batchingView(test)];
      }
      case "inside": {
        const { figures, placeholder } = this.#inside;
        if (!figures) return [{ context }, placeholder];
        return lesson.show(figures, { use: (kind) => this.use(kind, context), width: this.frame.width });
      }
    }
  }

  #tries({ error }: Work, observation?: string): TemplateResult {
    const buttons = this.lesson.tries.map(
      (
        each,
      ) => html`<button type="button" aria-pressed=${"settings" in each ? this.#isOn(each.settings) : nothing}
        @click=${"settings" in each ? singly(() => this.#try(each)) : () => this.#try(each)}>${each.label}</button>`,
    );
    return html`<div class="tries" role="group" aria-label="Try it">
      <p class="title">Try it</p>
      <div class="row">${buttons}</div>
      ${this.setup.own.map((typed) => this.#ownButton(typed))}
      <p class="observation" role="status" aria-busy=${!observation && !error}>${observation}</p>
    </div>`;
  }

  #ownButton(typed: Typed): TemplateResult {
    const example = this.#with({});
    const texts = [typed.continuation, constraintSource({ ...example, ...typed })?.text];
    const words = typed.prompt === example.prompt ? (texts.find(Boolean) ?? typed.prompt) : typed.prompt;
    return switchButton(
      `Back to yours: “${words}”`,
      () => this.setup.replace({ ...typedPart(typed), selection: "" }),
      true,
      "quiet yours",
    );
  }

  #with(settings: Partial<Settings>): Settings {
    const { settings: initial, tries } = this.lesson;
    // What the reader has typed stays, unless it is what the lesson's buttons are about.
    const isSet = tries.some((each) => "settings" in each && "continuation" in each.settings);
    const typed = isSet ? {} : { continuation: this.setup.settings.continuation };
    return { ...DEFAULTS, ...initial, ...typed, ...settings };
  }

  /** A button is pressed only for as long as the figure has its settings. */
  #isOn(settings: Partial<Settings>): boolean {
    const wanted = this.#with(settings);
    return SETTING_KEYS.every((key) => INCIDENTAL.includes(key) || this.setup.settings[key] === wanted[key]);
  }

  #try(attempt: Try): void {
    const { setup } = this;
    const { seed } = setup.settings;
    if ("redraws" in attempt) setup.change({ seed: laterSeed(seed, 1), stage: "choose" });
    else setup.replace({ ...this.#with(this.#isOn(attempt.settings) ? {} : attempt.settings), seed });
    if (this.frame.width >= ONE_COLUMN) return;
    this.renderRoot.querySelector(".tries")?.scrollIntoView({ behavior: pace(1) ? "smooth" : "instant" });
  }
}

customElements.define("nextword-lesson", LessonElement);
