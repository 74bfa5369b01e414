import { css, html, nothing, type TemplateResult } from "lit";
import { keyed } from "lit/directives/keyed.js";
import "./lesson-element.ts";
import { PageElement } from "../page-element.ts";
import type { PageView } from "../view.ts";
import { CONSTRAINED } from "./constrained.ts";
import { INSIDE } from "./inside.ts";
import { ONE_CHOICE } from "./one-choice.ts";
import { LessonSetup } from "./setup.ts";
import { WHOLE_TEXTS } from "./whole-texts.ts";

/** Links name a lesson by its place, so new ones go at the end. */
const LESSONS = [...ONE_CHOICE, ...WHOLE_TEXTS, ...CONSTRAINED, ...INSIDE];

class LessonsElement extends PageElement {
  static override styles = [
    PageElement.styles,
    css`
      nav ol {
        display: flex;
        flex-wrap: wrap;
        gap: 0.25em;
      }
      nav {
        scroll-margin-top: 1em;
      }
      nav a {
        display: grid;
        place-items: center;
        width: 2.1em;
        height: 2.1em;
        border-radius: 50%;
        color: var(--muted);
        text-decoration: none;
      }
      nav a:hover {
        background: var(--surface);
      }
      nav a[aria-current] {
        background: var(--text);
        color: var(--background);
        font-weight: 600;
      }
      @media (width < 30em) {
        .stack {
          gap: 0.8em;
        }
        nav ol {
          display: grid;
          grid-template-columns: repeat(8, auto);
          gap: 0.1em 0;
          justify-content: space-between;
        }
        nav a {
          width: 1.75em;
          height: 1.75em;
        }
      }
      .onward {
        justify-self: end;
        font: 1.25em var(--text-font);
      }
    `,
  ];

  readonly #setups: LessonSetup[] = [];

  protected override render(): TemplateResult {
    const asked = Number(this.page.route[1]) - 1;
    const index = LESSONS[asked] ? asked : 0;
    const { settings, tries } = LESSONS[index];
    const examples = tries.flatMap((each) => ("settings" in each ? each.settings : []));
    this.#setups[index] ??= new LessonSetup(index + 1, settings, examples);
    const next = LESSONS[index + 1];
    const links = LESSONS.map(
      ({ title }, at) => html`<li><a href="#lessons/${at + 1}" title=${title} aria-label="${at + 1}. ${title}"
        aria-current=${at === index ? "step" : nothing}>${at + 1}</a></li>`,
    );
    return html`<div class="stack">
      <nav aria-label="Lessons" tabindex="-1"><ol>${links}</ol></nav>
      ${keyed(index, html`<nextword-lesson .page=${this.page} .lesson=${LESSONS[index]} .setup=${this.#setups[index]}></nextword-lesson>`)}
      <a class="onward" href=${next ? `#lessons/${index + 2}` : "#"} @click=${this.#toTop}
        >${next ? `Next: ${next.title}` : "Now explore on your own"}&nbsp;→</a>
    </div>`;
  }

  #toTop(): void {
    this.renderRoot.querySelector<HTMLElement>("nav")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

customElements.define("nextword-lessons-view", LessonsElement);

export const lessonsView: PageView = {
  path: "lessons",
  label: "Lessons",
  title: "Decoding, one idea at a time",
  lede: "Short lessons to try on a live model.",
  render: (page) => html`<nextword-lessons-view .page=${page}></nextword-lessons-view>`,
};
