import { html, nothing, type TemplateResult } from "lit";
import { classMap } from "lit/directives/class-map.js";
import { guard } from "lit/directives/guard.js";
import { live } from "lit/directives/live.js";
import type { Trace } from "nextword";
import { formatChance, formatCount } from "../format.ts";
import { DRAWS, type Run } from "../state/run.ts";
import type { Candidate } from "../state/stage-cards.ts";
import { button, inputValue, type View } from "./controls.ts";
import { unspeltNote } from "./dead-end.ts";
import { tokenLabel, tokenName } from "./token.ts";

/** Ranges thinner than this merge into one for the whole tail. */
const THINNEST = 0.004;
/** In ems. */
const NARROWEST_LABEL = 2.3;

interface Range {
  share: number;
  chosen: boolean;
  /** Absent for the tail. */
  token?: Candidate;
}

function ranges(trace: Trace): Range[] {
  const final = trace.stages.at(-1);
  const tokens = final?.top.filter(({ kept, probability }) => kept && probability >= THINNEST) ?? [];
  const listed: Range[] = tokens.map((token) => ({
    token,
    share: token.probability,
    chosen: token.id === trace.chosen.id,
  }));
  if (tokens.length === final?.kept) return listed;
  const share = 1 - (tokens.at(-1)?.cumulative ?? 0);
  return [...listed, { share, chosen: !listed.some(({ chosen }) => chosen) }];
}

/** `room` is the width of the whole line, in ems. */
function segment({ token, share, chosen }: Range, room: number, label: () => View | string): TemplateResult {
  return html`<span class=${classMap({ range: true, rest: !token, hit: chosen })}
    .style=${`--share: ${share}`}>${share * room < NARROWEST_LABEL ? nothing : html`<span>${label()}</span>`}</span>`;
}

/** A second line, on which each range is as wide as its share of the draws. */
function tallyLine(all: Range[], counts: Map<number, number>, room: number): TemplateResult {
  let rest = DRAWS;
  const segments = all.map(({ token }) => {
    const count = token ? (counts.get(token.id) ?? 0) : rest;
    rest -= count;
    return segment({ token, share: count / DRAWS, chosen: false }, room, () => formatCount(count));
  });
  return html`<div class="ranges tallied" aria-hidden="true">${segments}</div>`;
}

function line(run: Run, trace: Trace, draw: number, room: number): TemplateResult {
  const { context, before } = run;
  const all = ranges(trace);
  const marker = run.draw ?? draw;
  const segments = (): TemplateResult[] =>
    all.map((range) =>
      segment(range, room, () => (range.token ? tokenLabel(context, range.token, before) : "all others")),
    );
  return html`<div class="line">
    <div class="ranges" aria-hidden="true">${guard([trace, room], segments)}</div>
    <span class="marker" .style=${`--at: ${marker}`}></span>
    <input type="range" min="0" max="0.999" step="0.001" aria-label="The random number"
      aria-valuetext="${threeDigits(draw)}, ${tokenName(context, trace.chosen, before)}"
      .value=${live(threeDigits(marker))}
      @input=${(event: Event) => run.moveMarker(Number(inputValue(event)))} />
  </div>
  <div class="under-line">
    ${run.counts ? tallyLine(all, run.counts, room) : nothing}
    <div class="axis hint">
      <span>0</span>
      <span>${run.counts ? `Above, the chances. Below, ${formatCount(DRAWS)} draws.` : "Drag the marker to try another number."}</span>
      <span>1</span>
    </div>
  </div>`;
}

/** Rounds down, since a draw never reaches 1. */
export function threeDigits(draw: number): string {
  return (Math.floor(draw * 1000 + 1e-4) / 1000).toFixed(3);
}

/** The line from 0 to 1 on which a random number picks the token. */
export function drawView(run: Run, trace: Trace, room: number): TemplateResult {
  const { draw, chosen, probabilities } = trace;
  const token = html`<b class="winner">${tokenLabel(run.context, chosen, run.before)}</b>`;
  const outcome =
    draw === undefined
      ? html`At temperature 0 nothing is drawn: the top token, ${token}, always wins.`
      : html`The random number <b>${threeDigits(draw)}</b> lands on ${token}, which owns
          ${formatChance(probabilities[chosen.id] ?? 0)} of the line.`;
  return html`<div class="draw" role="group" aria-label="The draw">
    <div class="heading">
      <p class="title">The draw</p>
      <p class="outcome">${outcome}</p>
      ${button(`Draw ${formatCount(DRAWS)} times`, () => run.tally(), draw !== undefined)}
    </div>
    ${draw === undefined ? nothing : line(run, trace, draw, room)} ${unspeltNote(run.context, chosen)}
  </div>`;
}
