import { html, nothing, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import type { Step } from "nextword";
import { bits, ending, formatChance, formatCount, formatNumber, textOf, wordsOf } from "../format.ts";
import { roam } from "../keys.ts";
import { type Branch, commonLength, isCutOff } from "../state/branches.ts";
import { clusters, unfinished } from "../state/characters.ts";
import type { Run } from "../state/run.ts";
import { canBranch } from "../state/stage-cards.ts";
import { singly } from "./clicks.ts";
import { button, switchButton, type View } from "./controls.ts";
import { DEAD_END, isDeadEnd, leftNote } from "./dead-end.ts";
import { earlierTexts, formerSettings } from "./shelf.ts";
import { description, marked, tokenLabel, tokenName } from "./token.ts";

const MOST_SURPRISE_BITS = 8;

/** A token of the text, or with no `step` the empty place after it. A `part` of a character has no label. */
function place(run: Run, index: number, step?: Step, part?: string): TemplateResult {
  const { context, cursor, steps } = run;
  const before = steps.slice(Math.max(0, index - 3), index);
  const name = step
    ? `${part ?? tokenName(context, step, before)}, ${formatChance(Math.exp(step.logprob))}`
    : "the next token";
  const surprise = step ? Math.min(1, bits(step) / MOST_SURPRISE_BITS) : 0;
  const label = step ? tokenLabel(context, step, before) : "?";
  return html`<span role="option" class=${step ? "word" : "word next"} aria-label=${name} title=${name}
    aria-selected=${index === cursor} tabindex=${index === cursor ? 0 : -1}
    .style=${`--surprise: ${surprise}`} @click=${() => run.select(index)}>${part ? nothing : label}</span>`;
}

/** Tokens that share characters show those once, and each lies over its part of them. */
function cluster(run: Run, first: number, steps: Step[]): TemplateResult {
  const text = textOf(steps);
  const parts = steps.map((step, at) =>
    place(run, first + at, step, `part ${at + 1} of ${steps.length} of ${text.trim()}`),
  );
  return html`<span class="cluster" .style=${`--parts: ${steps.length}`}
    ><bdi aria-hidden="true">${marked(text)}${unfinished(steps).length > 0 ? "…" : ""}</bdi
    ><span class="parts">${parts}</span></span>`;
}

function places(run: Run): TemplateResult[] {
  let index = 0;
  const shown = clusters(run.steps).map((steps) => {
    const first = index;
    index += steps.length;
    const text = textOf(steps);
    const tokens =
      steps.length > 1 && text
        ? cluster(run, first, steps)
        : steps.map((step, at) => place(run, first + at, step));
    return html`${tokens}${text.includes("\n") ? html`<br aria-hidden="true" />` : nothing}`;
  });
  return run.lastPlace === index ? [...shown, place(run, index)] : shown;
}

function caption(run: Run): string {
  const { context, steps, cursor, trace } = run;
  const step = steps[cursor];
  if (run.error) return "";
  const branching = trace !== undefined && canBranch(trace);
  if (run.ended && !isCutOff(steps)) {
    const onward = branching
      ? "Pick another token below to go on, or select an earlier one."
      : "Select an earlier token to branch.";
    return `The text has ended. ${onward}`;
  }
  if (step) {
    const facts = `“${tokenName(context, step, run.before)}” ranked ${formatCount(step.rank + 1)} with ${formatChance(Math.exp(step.logprob))}: ${formatNumber(bits(step), 1)} bits of surprise.`;
    if (!branching) return facts;
    const drawn = trace.chosen.id === step.id;
    return `${facts} ${drawn ? "Pick another token below to branch." : "The draw below picks another token: Step takes that branch."}`;
  }
  if (trace && isDeadEnd(context, trace)) return DEAD_END;
  return steps.length > 0
    ? "A heavier shade and underline mean more surprise. Select a token to see how it was chosen."
    : "Press Generate, or see below how the next token gets chosen.";
}

function branch(run: Run, path: Branch): TemplateResult {
  const shared = commonLength(path, run.steps);
  const before = ending(run.settings.prompt + wordsOf(path.slice(0, shared)), 24);
  const last = path[path.length - 1];
  const wordless = description(run.context, last) !== undefined;
  const after = wordsOf(path.slice(shared, wordless ? -1 : undefined));
  return html`<li><button type="button" class="branch" @click=${singly(() => run.switchTo(path))}
    ><span>${before}</span>${after} ${wordless ? tokenLabel(run.context, last) : nothing}</button></li>`;
}

function branches(run: Run): View {
  if (run.branches.length === 0) return nothing;
  return html`<div class="branches">
    <span id="branches" class="hint">Earlier branches</span>
    <ul aria-labelledby="branches">${run.branches.map((path) => branch(run, path))}</ul>
  </div>`;
}

export function promptView(prompt: string): TemplateResult {
  return html`<span class="given">${ending(prompt, 200)}</span>`;
}

/** Scrolls a long text, but not the page, to the selected token. */
export function revealCursor(root: ParentNode): void {
  const passage = root.querySelector(".passage");
  const selected = passage?.querySelector("[aria-selected=true]");
  if (!passage || !selected) return;
  const [frame, token] = [passage.getBoundingClientRect(), selected.getBoundingClientRect()];
  if (token.top < frame.top || token.bottom > frame.bottom) {
    passage.scrollTop += token.top - frame.top - frame.height / 2;
  }
}

/** The text so far, and the buttons that write it. */
export function textView(run: Run): TemplateResult {
  const { steps, playing, settings } = run;
  const canStep = run.trace !== undefined && !run.ended && !run.error;
  return html`<div class="sheet">
    <div class="passage story" dir="auto" @keydown=${roam}
      >${promptView(settings.prompt)}<span role="listbox" aria-label="Generated tokens" aria-orientation="horizontal"
        >${guard([steps, run.cursor], () => places(run))}</span
    ></div>
    <div class="transport">
      <div class="row">
        ${switchButton(playing ? "Pause" : "Generate", () => (playing ? run.pause() : run.play()), canStep, "primary")}
        ${button("Step", () => run.step(), canStep)}
        ${button("Back", () => run.back(), run.canGoBack)}
        ${button("Restart", () => run.startOver(), steps.length > 0, "quiet")}
      </div>
      <p class="hint caption" aria-live=${playing ? "off" : "polite"}>${caption(run)}</p>
    </div>
    ${leftNote(run.context, steps)} ${formerSettings(run)} ${branches(run)} ${earlierTexts(run)}
  </div>`;
}
