import { html, nothing, svg, type TemplateResult } from "lit";
import type { Step } from "nextword";
import { ending, formatChance, formatOdds, pieces, plural } from "../format.ts";
import { type Comparison, REPEATS, type Text } from "../state/comparison.ts";
import type { Context } from "../state/experiment.ts";
import { findLoops } from "../state/loops.ts";
import type { OwnText } from "../state/own-text.ts";
import { button, inputValue, slider, type View } from "./controls.ts";
import { deadEndNote } from "./dead-end.ts";
import { isEnd, tokenLabel, tokenName } from "./token.ts";

function prose(context: Context, { steps, done }: Text): TemplateResult {
  const looping = findLoops(steps);
  const words = pieces(steps).map((piece, index) => {
    const step = steps[index];
    if (step && isEnd(context, step)) return html` ${tokenLabel(context, step)}`;
    const text = piece.replaceAll("\n", "↵\u200b");
    return looping[index] ? html`<mark>${text}</mark>` : text;
  });
  return html`<p class="prose" aria-busy=${!done}><span class="lead">${ending(context.setup.settings.prompt, 60)}</span>${words}${done ? "" : " …"}</p>`;
}

/** One bar for each token, as high as the chance that the model gave it. */
function plot(context: Context, steps: readonly Step[]): TemplateResult {
  const chances = steps.map(({ logprob }) => Math.exp(logprob));
  const looping = findLoops(steps);
  const bars = steps.map((step, index) => {
    const chance = chances[index] ?? 0;
    const height = Math.max(chance, 0.015);
    return svg`<rect class=${looping[index] ? "looping" : ""} x=${index + 0.12} width="0.76" y=${1 - height} height=${height}>
      <title>${tokenName(context, step)}: ${formatChance(chance)}</title></rect>`;
  });
  const span = `from ${formatChance(Math.min(...chances))} to ${formatChance(Math.max(...chances))}`;
  return html`<svg class="plot" role="img" preserveAspectRatio="none"
    aria-label=${steps.length > 0 ? `The chance of each token, ${span}` : "No tokens yet"}
    viewBox="0 0 ${Math.max(steps.length, context.setup.settings.maxTokens)} 1">${bars}</svg>`;
}

function figures(steps: readonly Step[]): TemplateResult {
  const logprob = steps.reduce((sum, step) => sum + step.logprob, 0);
  const entries = [
    ["Whole text", formatOdds(logprob)],
    ["Typical token", formatChance(Math.exp(logprob / steps.length))],
    ["In a loop", `${findLoops(steps).filter(Boolean).length} of ${steps.length}`],
  ];
  return html`<dl class="figures">
    ${entries.map(([name, value]) => html`<div><dt>${name}</dt><dd>${steps.length > 0 ? value : "–"}</dd></div>`)}
  </dl>`;
}

interface Column {
  title: string;
  knobs: TemplateResult;
  body: TemplateResult;
  steps: readonly Step[];
}

function column(context: Context, { title, knobs, body, steps }: Column): TemplateResult {
  return html`<div class="stage" role="group" aria-label=${title}>
    <p class="title">${title}</p>
    <div class="knobs">${knobs}</div>
    ${body}
    <div>${plot(context, steps)}${figures(steps)}</div>
  </div>`;
}

function ownColumn({ context, settings, steps }: OwnText): Column {
  const impossible = steps.some(({ logprob }) => logprob === -Infinity);
  const body = html`<div class="own">
    <textarea aria-label="Your own continuation" placeholder="How would you go on?" .value=${settings.continuation}
      @input=${(event: Event) => context.setup.change({ continuation: inputValue(event) })}></textarea>
    ${impossible ? html`<p class="hint">A table gives no chance to a word that it does not list there. A real model gives some to every word.</p>` : nothing}
  </div>`;
  const knobs = html`<p class="hint">Continue the prompt yourself, and the model scores what you wrote.</p>`;
  return { title: "You", knobs, body, steps };
}

function repeats({ context, repeats: texts }: Comparison): View {
  if (texts.length === 0) return nothing;
  return html`<ol class="repeats" aria-label="Sampled texts">
    ${texts.map((text) => html`<li><span class="hint">Seed ${text.seed}</span>${prose(context, text)}</li>`)}
  </ol>`;
}

function variety({ repeats: texts }: Comparison): string {
  if (texts.length === 0) return "One sample says little. See what other seeds give.";
  if (texts.some(({ done }) => !done)) return "Writing…";
  const different = new Set(texts.map(({ steps }) => steps.map(({ id }) => id).join())).size;
  const loops = texts.filter(({ steps }) => findLoops(steps).includes(true)).length;
  return `${plural(different, "different text")} in ${REPEATS} runs, ${loops} with a loop.`;
}

/** The three strategies and the reader's own text, side by side. */
export function compareView(comparison: Comparison, own: OwnText): TemplateResult {
  const { context, greedy, sampled, beam, error } = comparison;
  const { setup } = context;
  const strategy = (title: string, text: Text, knobs: TemplateResult): Column => {
    const body = prose(context, { ...text, done: text.done || error !== undefined });
    return { title, knobs, body, steps: text.steps };
  };
  const columns = [
    strategy(
      "Greedy",
      greedy,
      html`<p class="hint">Always takes the likeliest token, so it writes the same text every time.</p>`,
    ),
    strategy("Sampling", sampled, html`${slider(setup, "temperature")}${slider(setup, "topP")}`),
    strategy("Beam search", beam, slider(setup, "beams")),
    ownColumn(own),
  ];
  const busy = !error && comparison.repeats.some(({ done }) => !done);
  return html`
    ${deadEndNote(context, greedy.steps[0])}
    <div class="stages">${columns.map((each) => column(context, each))}</div>
    <p class="hint">Each bar is the chance that the model gave one token, from 0 to 100%. <mark>Underlined text</mark> repeats what came just before it.</p>
    <div class="variety">
      <div class="heading">
        <p class="title">Sample again</p>
        <p class="outcome" role="status">${variety(comparison)}</p>
        ${button(`Run ${REPEATS} times`, () => comparison.repeat(), !busy, "primary")}
      </div>
      ${repeats(comparison)}
    </div>
  `;
}
