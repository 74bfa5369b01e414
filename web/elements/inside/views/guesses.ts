/** The logit lens: what the model would say if it stopped after each layer. */
import { css, html, nothing, type TemplateResult } from "lit";
import type { Layer, Token } from "nextword";
import { formatChance, formatCount } from "../../format.ts";
import { roam } from "../../keys.ts";
import { switchButton } from "../../views/controls.ts";
import type { Look } from "../state/heads.ts";
import type { Layers } from "../state/layers.ts";
import { LISTED, type Standing, standings, telling } from "../state/lens.ts";
import { chanceOf, describeGuesses, nameOf } from "../words.ts";
import { label } from "./parts.ts";

function guess(
  layers: Layers,
  token: Layer["top"][number],
  followed: Token,
  isTabStop: boolean,
): TemplateResult {
  const name = `${nameOf(token)}, ${formatChance(token.probability)}`;
  return html`<td class="guess" aria-label=${name} title=${name} aria-selected=${token.id === followed.id}
    tabindex=${isTabStop ? 0 : -1} .style=${`--shade: ${token.probability.toFixed(3)}`}
    @click=${() => layers.follow(token)}>${label(token)}</td>`;
}

function standingCells(standing: Standing): TemplateResult {
  return html`<td class="rank">${standing ? formatCount(standing.rank) : `>${formatCount(LISTED)}`}</td>
    <td class="followed"><div><span>${chanceOf(standing)}</span
      ><span><span class="share-bar" .style=${`--share: ${standing?.chance ?? 0}`}></span></span></div></td>`;
}

/** `columns` is how many of each layer's guesses there is room for, and `room` how many layers. */
export function guessesPanel(layers: Layers, look: Look, columns: number, room: number): TemplateResult {
  const followed = layers.followedIn(look);
  const way = standings(look.layers, followed);
  const listed = telling(way, layers.unfolded ? Infinity : room);
  const rows = listed.map((layer) => {
    const { top } = look.layers[layer];
    const isLast = layer === look.layers.length - 1;
    return html`<tr>
      <th scope="row">${layer + 1}</th>
      ${top.slice(0, columns).map((token, rank) => guess(layers, token, followed, isLast && rank === 0))}
      ${standingCells(way[layer])}
    </tr>`;
  });
  const following = look.tokens[look.position + 1];
  const back =
    following && following.id !== followed.id
      ? html`<button type="button" class="inline" @click=${() => layers.follow(following)}>Follow the text’s own ${label(following)}</button>`
      : nothing;
  const fold = layers.unfolded ? "List fewer layers" : `List all ${way.length} layers`;
  return html`<div class="panel-top">
      <p class="hint said" aria-live="polite"><span class="finding">${describeGuesses(layers, look)}</span>
        Select a guess to follow it. ${back}</p>
    </div>
    <div><table class="by-layer guesses" role="grid" aria-label="Each layer’s guesses" .style=${`--layers: ${rows.length}`}
      @keydown=${(event: KeyboardEvent) => roam(event, columns)}>
      <thead><tr>
        <th scope="col">Layer</th><th scope="col" colspan=${columns}>Its best guesses</th>
        <th scope="col" class="rank">Rank</th><th scope="col" class="followed"><span class=${columns < 3 ? "unseen" : ""}>Chance of </span>${label(followed)}</th>
      </tr></thead>
      <tbody>${rows}</tbody>
    </table>
    ${way.length > room ? switchButton(fold, () => layers.unfold(!layers.unfolded), true, "quiet fold") : nothing}</div>`;
}

export const guessesStyles = css`
  .guesses {
    --bar: var(--highlight-bar);
  }
  button.fold {
    display: block;
    min-height: 2em;
    margin: auto;
    font-size: 0.87em;
  }
  .guesses :is(td, thead th) {
    padding-inline: 0.35em;
    overflow: hidden;
    text-align: left;
    text-overflow: ellipsis;
  }
  .guesses thead th:first-child {
    padding: 0;
  }
  .guess {
    border-radius: 3px;
    background: color-mix(in srgb, var(--accent) calc(var(--shade) * 40%), transparent);
    font: 1.1em / 1 var(--text-font);
    cursor: pointer;
  }
  .guess .mark {
    color: inherit;
  }
  .guess .special {
    vertical-align: 0.1em;
  }
  .guess[aria-selected="true"] {
    background: color-mix(in srgb, var(--highlight) calc(14% + var(--shade) * 26%), transparent);
    box-shadow: inset 3px 0 0 var(--highlight);
    font-weight: 600;
  }
  .guesses tr .rank {
    width: 4.4em;
    text-align: right;
  }
  .guesses .followed {
    position: relative;
    width: 33%;
    padding-left: 0.9em;
  }
  .guesses .followed div {
    display: grid;
    grid-template-columns: 3.7em 1fr;
    align-items: center;
    gap: 0.4em;
  }
  .guesses .followed div > :first-child {
    text-align: right;
  }
`;
