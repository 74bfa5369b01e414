import { html, nothing, svg, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import type { Step } from "nextword";
import { ending, formatChance, formatOdds, pieces, plural } from "../format.ts";
import { isCutOff } from "../state/branches.ts";
import { type Comparison, REPEATS, totalLogprob, typicalChance } from "../state/comparison.ts";
import { constraintSource } from "../state/constraint.ts";
import type { Context } from "../state/experiment.ts";
import { countLooping, findLoops } from "../state/loops.ts";
import type { OwnText } from "../state/own-text.ts";
import { counted } from "../state/search.ts";
import { keysOn, PENALTIES, type Settings } from "../state/settings.ts";
import type { Text } from "../state/setup.ts";
import { button, inputValue, slider, type View } from "./controls.ts";
import { beyondNote, deadEndNote, earlyCloseNote, leftNote } from "./dead-end.ts";
import { moreOptions } from "./options.ts";
import { stepper } from "./stepper.ts";
import { description, tokenLabel, tokenName } from "./token.ts";

function prose(context: Context, { steps, done }: Text): TemplateResult {
  const looping = findLoops(steps);
  const words = pieces(steps).map((piece, index) => {
    const step = steps[index];
    if (step && description(context, step)) return html` ${tokenLabel(context, step)}`;
    const text = piece.replaceAll("\n", "↵\u200b");
    return looping[index] ? html`<mark>${text}</mark>` : text;
  });
  return html`<div class="written"><p class="prose" dir="auto" aria-busy=${!done}><span class="lead">${ending(context.setup.settings.prompt, 60)}</span>${words}${done ? "" : " …"}</p>
    ${leftNote(context, steps, true)} ${earlyCloseNote(context, steps)}</div>`;
}

/** One bar for each token, as high as the chance that the model gave it. */
function plot(context: Context, all: readonly Step[]): TemplateResult {
  const steps = counted(all);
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

function figures(all: readonly Step[]): TemplateResult {
  const steps = counted(all);
  const entries = [
    ["Whole text", formatOdds(totalLogprob(steps))],
    ["Typical token", formatChance(typicalChance(steps))],
    ["In a loop", `${countLooping(steps)} of ${steps.length}`],
  ];
  return html`<dl class="figures">
    ${entries.map(([name, value]) => html`<div><dt>${name}</dt><dd>${steps.length > 0 ? value : "–"}</dd></div>`)}
  </dl>`;
}

interface Column {
  id: Settings["strategy"];
  title: string;
  knobs: TemplateResult;
  body: TemplateResult;
  steps: readonly Step[];
}

function column(context: Context, { id, title, knobs, body, steps }: Column): TemplateResult {
  const { strategy, maxTokens } = context.setup.settings;
  return html`<div class="stage ${id === strategy ? "picked" : ""}" role="group" aria-label=${title}>
    <p class="title">${title}</p>
    <div class="knobs">${knobs}</div>
    ${body}
    <div>${guard([steps, maxTokens], () => [plot(context, steps), figures(steps)])}</div>
  </div>`;
}

function ownColumn({ context, settings, steps }: OwnText): Column {
  const impossible = context.models.current.isTable && steps.some(({ logprob }) => logprob === -Infinity);
  const body = html`<div class="own">
    <p class="prose lead" dir="auto">${ending(settings.prompt, 60)} …</p>
    <textarea dir="auto" aria-label="Your own continuation" placeholder="How would you go on?" .value=${settings.continuation}
      @input=${(event: Event) => context.setup.change({ continuation: inputValue(event) })}></textarea>
    ${impossible ? html`<p class="hint">A table gives no chance to a word that it does not list there. A real model gives some to every word.</p>` : nothing}
  </div>`;
  const knobs = html`<p class="hint">Continue the prompt yourself, and the model scores what you wrote.</p>`;
  return { id: "you", title: "You", knobs, body, steps };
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
  const whole = texts.filter(({ steps }) => !isCutOff(steps));
  if (whole.length === 0) return `All ${REPEATS} runs go beyond the recording.`;
  const different = new Set(whole.map(({ steps }) => steps.map(({ id }) => id).join())).size;
  const loops = whole.filter(({ steps }) => countLooping(steps) > 0).length;
  const rest = whole.length < REPEATS ? " The rest go beyond the recording." : "";
  return `${plural(different, "different text")} in ${plural(whole.length, "run")}, ${loops} with a loop.${rest}`;
}

function columns(comparison: Comparison, own: OwnText): Column[] {
  const { context, settings, greedy, sampled, beam, error } = comparison;
  const { setup } = context;
  const strategy = (id: Column["id"], title: string, text: Text, knobs: TemplateResult): Column => {
    const body = prose(context, { ...text, done: text.done || error !== undefined });
    return { id, title, knobs, body, steps: text.steps };
  };
  const allowed = constraintSource(settings) ? " allowed" : "";
  const penalised = keysOn(settings, PENALTIES).length > 0 ? " after the penalties" : "";
  return [
    strategy(
      "greedy",
      "Greedy",
      greedy,
      html`<p class="hint">Always takes the likeliest${allowed} token${penalised}, so it writes the same text every time.</p>`,
    ),
    strategy("sampling", "Sampling", sampled, html`${slider(setup, "temperature")}${slider(setup, "topP")}`),
    strategy(
      "beams",
      "Beam search",
      beam,
      html`${slider(setup, "beams")}${allowed ? nothing : slider(setup, "lengthPenalty")}`,
    ),
    ownColumn(own),
  ];
}

/** The three strategies and the reader's own text: side by side, or one at a time under small plots of all. */
export function compareView(comparison: Comparison, own: OwnText): TemplateResult {
  const { context, settings, greedy, error } = comparison;
  const all = columns(comparison, own);
  const stops = all.map(({ id, title, steps }) => ({
    id,
    title,
    glimpse: guard([steps, settings.maxTokens], () => plot(context, steps)),
  }));
  const busy = !error && comparison.repeats.some(({ done }) => !done);
  return html`
    ${deadEndNote(context, greedy.steps[0])}
    <div class="comparison">
      ${stepper("Strategy", stops, settings.strategy, (strategy) => context.setup.change({ strategy }))}
      <div class="stages">${all.map((each) => column(context, each))}</div>
      <p class="hint">Each bar is the chance that the model gave one token, from 0 to 100%. <mark>Underlined text</mark> repeats what came just before it.</p>
    </div>
    ${moreOptions(context.setup, "compare")} ${beyondNote(comparison, own)}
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
