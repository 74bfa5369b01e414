import { html, nothing, svg, type TemplateResult } from "lit";
import { classMap } from "lit/directives/class-map.js";
import { live } from "lit/directives/live.js";
import type { Beam, Result } from "nextword";
import { ending, formatNumber, formatOdds } from "../format.ts";
import type { BeamTree } from "../state/beam-tree.ts";
import { inputValue, slider, type View } from "./controls.ts";
import { deadEndNote } from "./dead-end.ts";
import { tokenLabel, tokenName } from "./token.ts";

const STATES = { live: "kept", pruned: "pruned", done: "finished" };

/** Curves from each node's row to its parent's, in units of one row. */
function edges(level: Beam[], parents: Beam[], leading: Set<Beam>): TemplateResult {
  const rows = Math.max(level.length, parents.length);
  const curves = level.map((node, row) => {
    const from =
      Math.max(
        0,
        parents.findIndex(({ id }) => id === node.parent),
      ) + 0.5;
    const to = row + 0.5;
    return svg`<path class="${node.state} ${leading.has(node) ? "leading" : ""}" d="M0 ${from}C.5 ${from} .5 ${to} 1 ${to}" />`;
  });
  return html`<svg class="edges" aria-hidden="true" viewBox="0 0 1 ${rows}" preserveAspectRatio="none"
    .style=${`--rows: ${rows}`}>${curves}</svg>`;
}

function nodeView(tree: BeamTree, node: Beam, parents: Beam[], leading: boolean): TemplateResult {
  const { context } = tree;
  const parent = parents.find(({ id }) => id === node.parent);
  const origin = parent ? `after ${tokenName(context, parent.token)}, ` : "";
  return html`<li class=${classMap({ node: true, [node.state]: true, leading })}
    title="${tokenName(context, node.token)}: the text so far has a chance of ${formatOdds(node.logprob)}">
    ${tokenLabel(context, node.token)}<span class="score">${formatNumber(node.logprob, 2)}</span>
    <span class="unseen">${origin}${STATES[node.state]}${leading ? ", on the best path" : ""}</span>
  </li>`;
}

function treeView(tree: BeamTree): TemplateResult {
  const { levels, shown, leading, settings } = tree;
  const columns = levels.slice(0, shown).map((level, depth) => {
    const parents = levels[depth - 1] ?? [];
    return html`<div class="level">
      ${edges(level, parents, leading)}
      <ol aria-label="Token ${depth + 1}">${level.map((node) => nodeView(tree, node, parents, leading.has(node)))}</ol>
    </div>`;
  });
  const rows = Math.max(2 * settings.beams, ...levels.map((level) => level.length));
  return html`<div class="tree" role="group" aria-label="The search tree" tabindex="0"
    .style=${`--depth: ${settings.depth}; --rows: ${rows}`}>
    <span class="node root leading"><bdi class="token">…${settings.prompt.trimEnd().split(/\s/).at(-1)}</bdi></span>${columns}
  </div>`;
}

function verdict(best: Result, greedy: Result): string {
  if (best.text === greedy.text) return "Here both find the same text.";
  const ratio = Math.exp(best.logprob - greedy.logprob);
  if (ratio <= 1)
    return "Here greedy’s text is at least as likely: a search can prune the best path too early.";
  return `Beam search found a text ${formatNumber(ratio, ratio < 10 ? 1 : 0)} times as likely as greedy’s.`;
}

function outcomeView({ outcome, settings, shown, levels }: BeamTree): View {
  if (!outcome || shown < levels.length) return nothing;
  const row = (name: string, { text, logprob }: Result): TemplateResult => html`<div>
    <dt class="title">${name} <span class="hint">${formatOdds(logprob)}</span></dt>
    <dd class="prose"><span class="lead">${ending(settings.prompt, 60)}</span>${text}</dd>
  </div>`;
  return html`<dl class="finalists">${row("Beam search", outcome.best)}${row("Greedy", outcome.greedy)}</dl>
    <p>${verdict(outcome.best, outcome.greedy)}</p>`;
}

/** Scrolls a tree that is wider than its frame, since the step would otherwise change out of sight. */
function showStep(tree: BeamTree, event: Event): void {
  const root = (event.target as Element).getRootNode() as ParentNode;
  tree.show(Number(inputValue(event)));
  requestAnimationFrame(() => {
    const frame = root.querySelector(".tree");
    const last = frame?.lastElementChild;
    if (frame && last)
      frame.scrollLeft += last.getBoundingClientRect().right - frame.getBoundingClientRect().right;
  });
}

/** The search tree: each step's candidates in a column, best on top. */
export function beamsView(tree: BeamTree): TemplateResult {
  const { setup } = tree.context;
  return html`
    ${deadEndNote(tree.context, tree.outcome?.greedy.steps[0])}
    <div class="options tree-options">
      ${slider(setup, "beams")} ${slider(setup, "depth")}
      <label class="slider">
        <span>Step</span><b aria-hidden="true">${tree.shown}</b>
        <input type="range" aria-label="Step" min="1" max=${Math.max(1, tree.levels.length)}
          .value=${live(String(tree.shown))} @input=${(event: Event) => showStep(tree, event)} />
      </label>
    </div>
    <div>
      ${treeView(tree)}
      <p class="hint">Each step extends the kept texts and ranks them by score: the log of the whole text’s chance, so nearer 0 is likelier. Struck-out ones are pruned. The bold path leads.</p>
    </div>
    <div class="verdict" role="status">${outcomeView(tree)}</div>
  `;
}
