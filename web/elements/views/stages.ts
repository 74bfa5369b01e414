import { html, nothing, type TemplateResult } from "lit";
import type { Trace } from "nextword";
import { formatChance, formatCount, formatNumber } from "../format.ts";
import type { Run } from "../state/run.ts";
import { NUMBERS, type NumberKey } from "../state/settings.ts";
import { type Card, type CardKind, stageCards } from "../state/stage-cards.ts";
import { slider, type View } from "./controls.ts";
import { drawView } from "./draw.ts";
import { stageTable } from "./stage-table.ts";

const ROWS = 8;
/** All cards share one scale, which moves in coarse steps so that it holds still under a slider. */
const SCALES = [0.125, 0.25, 0.5, 0.75, 1];

const CARDS: Record<CardKind, { title: string; note?: string; sliders?: NumberKey[] }> = {
  scores: {
    title: "Scores",
    note: "The model gives every token a score, its logit. Softmax turns scores into chances.",
  },
  penalties: { title: "Penalties", note: "Tokens that the text already holds lose some of their score." },
  temperature: { title: "Temperature", sliders: ["temperature"] },
  trim: { title: "Trim", sliders: ["topK", "topP"] },
  choose: { title: "Choose", note: "The survivors share the whole chance, and one of them is drawn." },
};

const KEY = html`<p class="hint key">A token is a word or a piece of one, and · marks a space.
  Entropy measures how open the choice is. Choices is how many equally likely tokens would leave it as open.</p>`;

function massCut(stages: Card["stages"]): string {
  const cut = 1 - stages.reduce((kept, stage) => kept * stage.keptMass, 1);
  return formatChance(stages.length > 0 && cut > 1e-7 ? cut : 0);
}

/** Where one card stands for several stages, says what each did. */
function breakdown({ stages }: Card): View {
  if (stages.length < 2) return nothing;
  const parts = stages.map((stage) => {
    const { label } = NUMBERS[stage.name as NumberKey];
    return `${label} keeps ${formatCount(stage.kept)} and cuts ${massCut([stage])}.`;
  });
  return html`<p class="hint">${parts.join(" ")}</p>`;
}

function figures(card: Card): TemplateResult {
  const { kept, entropy } = card.result;
  const choices = 2 ** entropy;
  const entries = [
    ["Kept", formatCount(kept), "Tokens that still have a chance"],
    ["Cut", massCut(card.stages), "The share of the chance that this stage removed"],
    ["Entropy", `${formatNumber(entropy, 2)} bits`, "How open the choice is"],
    [
      "Choices",
      choices < 100 ? formatNumber(choices, 1) : formatCount(Math.round(choices)),
      "As open as a choice among this many equally likely tokens",
    ],
  ];
  return html`<div>
    <dl class="figures">
      ${entries.map(([name, value, meaning]) => html`<div title=${meaning}><dt>${name}</dt><dd>${value}</dd></div>`)}
    </dl>
    ${breakdown(card)}
  </div>`;
}

function stageList(run: Run, trace: Trace, pickable: boolean): TemplateResult {
  const cards = stageCards(trace, run.settings.order, ROWS);
  const longest = Math.max(...cards.flatMap(({ rows }) => rows.map((row) => row.probability)));
  const scale = SCALES.find((end) => end >= longest) ?? 1;
  return html`<div class="stages" data-count=${cards.length} aria-busy=${run.reading}>
    ${cards.map((card, index) => {
      const { title, note, sliders = [] } = CARDS[card.kind];
      return html`<div class="stage" role="group" aria-label="${title} stage" data-stage=${card.kind}>
        <p class="title"><span class="number">${index + 1}</span>${title}</p>
        <div class="knobs">
          ${note ? html`<p class="hint">${note}</p>` : sliders.map((key) => slider(run.context.setup, key))}
        </div>
        <div class=${pickable ? "steady" : ""}>${stageTable({ run, trace, card, title, scale, pickable })}</div> ${figures(card)}
      </div>`;
    })}
  </div>`;
}

/** The sampler's stages at the run's cursor, and the draw that ends them. */
export function stagesView(run: Run, pickable: boolean): TemplateResult {
  const { trace, context, error } = run;
  const waiting = !trace && !error && !context.models.current.error;
  return html`
    ${trace && !error ? html`<div>${stageList(run, trace, pickable)}${KEY}</div>${drawView(run, trace)}` : nothing}
    ${waiting ? html`<p class="placeholder hint">Starting the model…</p>` : nothing}
  `;
}
