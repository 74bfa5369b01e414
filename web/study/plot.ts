import { html, type Markup } from "./markup.ts";
import type { Estimate } from "./types.ts";

export interface Point {
  label: string;
  estimate: Estimate | undefined;
}

interface Axis {
  /** Drawn as a dashed line. */
  reference?: number | undefined;
  logarithmic?: boolean;
}

const WIDTH = 440;
const LEFT = 170;
const RIGHT = WIDTH - 20;
const ROW_HEIGHT = 22;
const LONGEST_LABEL = 26;

/** One row for each point: a dot at its value, and a bar over its interval. */
export function dotPlot(title: string, points: readonly Point[], { reference, logarithmic }: Axis): Markup {
  const values = points.flatMap(({ estimate }) =>
    estimate ? [estimate.value, ...(estimate.interval ?? [])] : [],
  );
  if (values.length === 0) return html`<p>No figures.</p>`;
  if (reference !== undefined) values.push(reference);
  const ticks = (logarithmic ? logTicks : linearTicks)(Math.min(...values), Math.max(...values));
  const warp = logarithmic ? Math.log : Number;
  const [from, to] = [warp(ticks[0] ?? 0), warp(ticks.at(-1) ?? 1)];
  const x = (value: number): string =>
    (LEFT + ((RIGHT - LEFT) * (warp(value) - from)) / (to - from)).toFixed(1);

  const bottom = points.length * ROW_HEIGHT;
  const upright = (kind: string, value: number): Markup =>
    html`<line class="${kind}" x1="${x(value)}" x2="${x(value)}" y2="${bottom}"/>`;
  const rows = points.map(({ label, estimate }, i) => {
    const y = (i + 0.5) * ROW_HEIGHT;
    const short = label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label;
    const interval = estimate?.interval;
    return [
      html`<text class="label" x="${LEFT - 10}" y="${y + 4}">${short}</text>`,
      interval &&
        html`<line class="interval" x1="${x(interval[0])}" x2="${x(interval[1])}" y1="${y}" y2="${y}"/>`,
      estimate && html`<circle cx="${x(estimate.value)}" cy="${y}" r="4"/>`,
    ];
  });
  return html`<svg viewBox="0 0 ${WIDTH} ${bottom + ROW_HEIGHT}" role="img" aria-label="${title}, as in the table">
${ticks.map((tick) => html`${upright("grid", tick)}<text class="tick" x="${x(tick)}" y="${bottom + 15}">${tick}</text>`)}
${reference === undefined ? "" : upright("reference", reference)}
${rows}
</svg>`;
}

/** Two or more round numbers that enclose the range. */
function linearTicks(low: number, high: number): number[] {
  const rough = Math.max(high - low, high / 100) / 5 || 1;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  return enclosing(low / step, high / step).map((multiple) => Number((multiple * step).toPrecision(6)));
}

function logTicks(low: number, high: number): number[] {
  return enclosing(Math.log10(low), Math.log10(high)).map((power) => 10 ** power);
}

function enclosing(low: number, high: number): number[] {
  const first = Math.floor(low);
  return Array.from({ length: Math.max(Math.ceil(high) - first, 1) + 1 }, (_, i) => first + i);
}
