import { css, html, nothing, type TemplateResult, unsafeCSS } from "lit";
import { unsafeHTML } from "lit/directives/unsafe-html.js";
import { button } from "../../elements/views/controls.ts";
import { download } from "../../elements/views/share.ts";
import { notesOn, unfinishedRows } from "../../study/notes.ts";
import { metricPlots, PLOT_STYLE } from "../../study/plot.ts";
import { reportHtml } from "../../study/report.ts";
import { metricsTable } from "../../study/tables.ts";
import type { KeptStudy } from "./small-study.ts";

function cell(figure: string): TemplateResult {
  const [value, interval] = figure.split(" ");
  return html`<td>${value} <span class="hint">${interval}</span></td>`;
}

/** The plots are the report's own markup, in which every text is already escaped. */
export function studyResults({ model, study }: KeptStudy, running: boolean): TemplateResult {
  const [header = [], ...rows] = metricsTable(study);
  const finished = unfinishedRows(study).length === 0;
  return html`<p>Each ${finished ? "" : "finished "}row sums up ${study.prompts.length} passages under <bdi>${model}</bdi>,
      with 95% confidence intervals. The best setting is the one nearest to the human row, which the plots show as a dashed line.</p>
    <div class="scroller" role="region" aria-label="Results" tabindex="0"><table>
      <thead><tr>${header.map((title) => html`<th scope="col">${title}</th>`)}</tr></thead>
      <tbody>${rows.map(([name, ...figures]) => html`<tr><th scope="row">${name}</th>${figures.map(cell)}</tr>`)}</tbody>
    </table></div>
    ${running ? nothing : notesOn(study).map((note) => html`<p class="note">${note}</p>`)}
    ${unsafeHTML(metricPlots(study).source)}
    <div class="row saving">
      ${button("Save the report, with plots and samples", () => download("nextword-study.html", reportHtml(study), "text/html"), true, "quiet")}
      ${button("Save as JSON", () => download("nextword-study.json", JSON.stringify(study)), true, "quiet")}
    </div>`;
}

export const studyResultsStyles = css`
  ${unsafeCSS(PLOT_STYLE.source)}
  figcaption {
    font-size: 0.87em;
    color: var(--muted);
  }
  figcaption b {
    color: var(--text);
  }
  .scroller {
    overflow-x: auto;
  }
  table {
    width: 100%;
    border-collapse: collapse;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  th,
  td {
    padding: 0.5em 1.2em 0.5em 0;
    border-bottom: 1px solid var(--line);
    text-align: start;
  }
  th {
    font-weight: 600;
  }
  tbody tr:first-child {
    background: var(--surface);
  }
  tr > :first-child {
    padding-left: 0.6em;
  }
  .saving {
    column-gap: 1.5em;
  }
  .saving .quiet {
    padding-inline: 0;
    text-align: start;
  }
`;
