import { html, nothing, type TemplateResult } from "lit";
import { classMap } from "lit/directives/class-map.js";
import type { Trace } from "nextword";
import { formatChance, formatCount, formatNumber } from "../format.ts";
import { DRAWS, type Run } from "../state/run.ts";
import type { Candidate, Card } from "../state/stage-cards.ts";
import type { View } from "./controls.ts";
import { tokenLabel, tokenName } from "./token.ts";

interface Table {
  run: Run;
  trace: Trace;
  card: Card;
  title: string;
  /** The chance that fills a bar. */
  scale: number;
  /** Whether a click on a token puts it in the text. */
  pickable: boolean;
}

/** The figure that best explains what a card does, shown beside the chance. */
function detailColumn({ run, card }: Table): { heading: string; cell(row: Candidate): string } {
  const { counts } = run;
  if (card.kind === "choose" && counts) {
    return { heading: "Drawn", cell: ({ id }) => formatCount(counts.get(id) ?? 0) };
  }
  const total = card.kind === "trim" || card.kind === "choose";
  const figure = (row: Candidate): string =>
    total ? formatChance(row.cumulative) : formatNumber(row.logit, 2);
  return {
    heading: total ? "Total" : "Logit",
    cell: (row) => (row.kept || row.probability > 0 ? figure(row) : ""),
  };
}

function chanceCell(
  { run, card, scale }: Table,
  chance: number,
  count: number,
  chosen: boolean,
): TemplateResult {
  const tallied = card.kind === "choose" && run.counts;
  const share = (value: number): string => `--share: ${Math.min(1, value / scale)}`;
  return html`<td>
    <div class="chance">
      <span class=${classMap({ bar: true, overflowing: chance > scale })} .style=${share(chance)}></span>
      ${tallied ? html`<span class="tally" .style=${share(count / DRAWS)}></span>` : nothing}
      <span class="value">${chance > 0 ? formatChance(chance) : "–"}</span>
      ${chosen ? html`<span class="pointer" role="img" aria-label="chosen"></span>` : nothing}
    </div>
  </td>`;
}

function struck(content: TemplateResult | string): TemplateResult {
  return html`<s>${content}</s><span class="unseen"> (cut)</span>`;
}

function label({ run, card, pickable }: Table, row: Candidate): TemplateResult {
  const token = tokenLabel(run.context, row);
  const text = row.kept ? token : struck(token);
  const name = tokenName(run.context, row);
  if (!pickable) return html`<span class="name" title=${name}>${text}</span>`;
  // Every card takes a click, but the keyboard stops at each token only once.
  return html`<button type="button" class="name" title="Continue with “${name}”"
    tabindex=${card.kind === "choose" ? 0 : -1} @click=${() => run.step(row.id)}>${text}</button>`;
}

function tokenRow(table: Table, row: Candidate): TemplateResult {
  const chosen = table.card.kind === "choose" && row.id === table.trace.chosen.id;
  return html`<tr class=${classMap({ cut: !row.kept, chosen })}>
    <th scope="row">${label(table, row)}</th>
    ${chanceCell(table, row.probability, table.run.counts?.get(row.id) ?? 0, chosen)}
    <td class="detail">${detailColumn(table).cell(row)}</td>
  </tr>`;
}

function tailRow(table: Table): View {
  const { run, trace, card } = table;
  const { count, kept, probability } = card.tail;
  if (count <= 0) return nothing;
  const choosing = card.kind === "choose";
  const chosen = choosing && card.rows.every(({ id }) => id !== trace.chosen.id);
  const drawn = card.rows.reduce((rest, { id }) => rest - (run.counts?.get(id) ?? 0), DRAWS);
  const text = `${formatCount(count)} more`;
  const partly = kept > 0 && kept < count ? `${formatCount(kept)} kept` : "";
  return html`<tr class=${classMap({ tail: true, cut: kept === 0, chosen })}>
    <th scope="row">${kept > 0 ? text : struck(text)}</th>
    ${chanceCell(table, probability, drawn, chosen)}
    <td class="detail">${choosing && run.counts ? formatCount(drawn) : partly}</td>
  </tr>`;
}

/** A card's likeliest tokens as bars, and one row for all the rest. */
export function stageTable(table: Table): TemplateResult {
  return html`<table class="candidates" aria-label="Tokens at the ${table.title} stage">
    <thead>
      <tr><th scope="col">Token</th><th scope="col">Chance</th><th scope="col">${detailColumn(table).heading}</th></tr>
    </thead>
    <tbody>${table.card.rows.map((row) => tokenRow(table, row))}${tailRow(table)}</tbody>
  </table>`;
}
