/** A map of all heads, shaded by how well each fits a search. */
import { css, html, type TemplateResult } from "lit";
import { live } from "lit/directives/live.js";
import { roam } from "../../keys.ts";
import { inputValue } from "../../views/controls.ts";
import { habitsAt, type Look, matches, ranked, type Search, type Spot } from "../state/heads.ts";
import type { Layers } from "../state/layers.ts";
import { percent, quoteIn, spotName } from "../words.ts";

const HABITS: Record<Exclude<Search, number>, string> = {
  earlier: "any earlier token but the first",
  far: "a token two or more back",
  repeat: "what came next last time",
  previous: "the token just before",
  self: "the token itself",
  first: "the first token",
};
const BEST = 3;

function searchField(layers: Layers, look: Look): TemplateResult {
  const current = layers.searchIn(look);
  const option = (search: Search, text: string): TemplateResult =>
    html`<option value=${search} .selected=${live(search === current)}>${text}</option>`;
  const earlier = look.tokens.slice(0, look.position);
  const change = (event: Event): void => {
    const value = inputValue(event);
    layers.find(value in HABITS ? (value as Search) : Number(value));
  };
  return html`<label class="field">Heads that look at
    <select @change=${change}>
      ${habitsAt(look).map((habit) => option(habit, HABITS[habit]))}
      ${earlier.map((_, index) => option(index, `token ${index + 1}, ${quoteIn(look.tokens, index)}`))}
    </select>
  </label>`;
}

function isSame(a: Spot, b: Spot): boolean {
  return a.layer === b.layer && a.head === b.head;
}

function bestMatches(layers: Layers, look: Look, picked: Spot): TemplateResult {
  const buttons = ranked(look, layers.searchIn(look))
    .slice(0, BEST)
    .map(
      (
        spot,
      ) => html`<button type="button" aria-pressed=${isSame(spot, picked)} @click=${() => layers.pick(spot)}
        >${spotName(spot)} <b>${percent(spot.weight)}</b></button>`,
    );
  return html`<div class="best" role="group" aria-label="The best matches">${buttons}</div>`;
}

export function headsPanel(layers: Layers, look: Look): TemplateResult {
  const picked = layers.spotIn(look);
  const weights = matches(look, layers.searchIn(look));
  const count = Math.max(...weights.map((heads) => heads.length));
  const rows = weights.map((heads, layer) => {
    if (heads.length === 0) {
      return html`<tr class="headless"><th scope="row">${layer + 1}</th><td colspan=${count}>No attention in this layer</td></tr>`;
    }
    const isWhole = isSame({ layer }, picked);
    const cells = heads.map((weight, head) => {
      const name = `${spotName({ layer, head })}, ${percent(weight)}`;
      const selected = isSame({ layer, head }, picked);
      return html`<td aria-label=${name} title=${name} aria-selected=${selected} tabindex=${selected ? 0 : -1}
        .style=${`--shade: ${weight.toFixed(3)}`} @click=${() => layers.pick({ layer, head })}></td>`;
    });
    return html`<tr>
      <th scope="row" title=${spotName({ layer })} aria-label=${spotName({ layer })} aria-selected=${isWhole}
        tabindex=${isWhole ? 0 : -1} @click=${() => layers.pick({ layer })}>${layer + 1}</th>${cells}
    </tr>`;
  });
  return html`<div class="panel-top">${searchField(layers, look)} ${bestMatches(layers, look, picked)}</div>
    <table class="by-layer heads" role="grid" aria-label="Heads" .style=${`--heads: ${count}`}
      @keydown=${(event: KeyboardEvent) => roam(event, count + 1)}>
      <thead><tr>
        <th scope="col">Layer</th>
        <th scope="col" colspan=${count}>Heads 1 to ${count}, shaded by their match</th>
      </tr></thead>
      <tbody>${rows}</tbody>
    </table>`;
}

export const headsStyles = css`
  .panel-top .field {
    white-space: nowrap;
  }
  .panel-top select {
    flex: 1;
    width: 0;
    padding: 0.3em;
  }
  .best {
    display: flex;
    gap: 0.35em;
    font-size: 0.83em;
    font-variant-numeric: tabular-nums;
  }
  .best button {
    flex: 1;
    min-height: 2.2em;
    padding: 0.1em 0.2em;
    font-weight: 400;
    line-height: 1.2;
  }
  @container (width < 36em) {
    .panel-top .field {
      flex-wrap: wrap;
      row-gap: 0;
    }
    .panel-top select {
      flex-basis: 100%;
    }
    .best {
      font-size: 0.8em;
    }
    .best b {
      display: block;
    }
  }
  .best [aria-pressed="true"] {
    border-color: var(--accent);
    background: var(--tint);
  }
  .heads thead th {
    overflow: hidden;
    text-align: left;
    text-overflow: ellipsis;
  }
  .heads tbody :is(td, th) {
    border-radius: 3px;
    cursor: pointer;
  }
  .heads tbody th {
    color: var(--accent);
  }
  .heads td {
    background: color-mix(in srgb, var(--accent) calc(6% + var(--shade) * 94%), var(--background));
    forced-color-adjust: none;
  }
  .heads tbody .headless :is(td, th) {
    background: none;
    color: var(--muted);
    cursor: default;
  }
  .heads [aria-selected="true"] {
    box-shadow:
      inset 0 0 0 2px var(--text),
      inset 0 0 0 3.5px var(--background);
  }
`;
