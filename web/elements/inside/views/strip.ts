/** A text as a row of tokens, of which one is selected. */
import { css, html, nothing, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import { ref } from "lit/directives/ref.js";
import type { Token } from "nextword";
import { textOf } from "../../format.ts";
import { roam } from "../../keys.ts";
import { clusters } from "../../state/characters.ts";
import { revealCursor } from "../../views/text.ts";
import { marked } from "../../views/token.ts";
import { nameIn } from "../words.ts";
import { label } from "./parts.ts";

/** How one token is drawn. */
export interface Marks {
  /** From 0 to 1. */
  shade?: number;
  kind?: "plain" | "aside" | "idle";
  /** A short line under the token. An empty one keeps its room. */
  note?: string;
  /** What the marks mean, for a screen reader and a tooltip. */
  meaning?: string;
}

export interface Strip {
  name: string;
  tokens: readonly Token[];
  selected: number;
  select(index: number): void;
  marks(index: number): Marks;
}

function chip(
  { tokens, selected, select, marks }: Strip,
  index: number,
  face: unknown,
  part = 1,
): TemplateResult {
  const { shade = 0, kind = "", note, meaning } = marks(index);
  const name = meaning ? `${nameIn(tokens, index)}, ${meaning}` : nameIn(tokens, index);
  return html`<span role="option" class="chip ${kind}" aria-label=${name} title=${name}
    data-note=${note ?? nothing} aria-selected=${index === selected} tabindex=${index === selected ? 0 : -1}
    .style=${`--shade: ${shade.toFixed(3)}; --part: ${part}`} @click=${() => select(index)}
    ><span class="face">${face}</span></span>`;
}

/** Tokens that share characters show those once, and each lies under its part of them. */
function group(strip: Strip, first: number, tokens: Token[]): TemplateResult {
  if (tokens.length === 1) return chip(strip, first, label(tokens[0]));
  return html`<span class="chips" .style=${`--parts: ${tokens.length}`}
    >${tokens.map((_, at) => chip(strip, first + at, nothing, at + 1))}<bdi aria-hidden="true">${marked(textOf(tokens))}</bdi></span>`;
}

export function strip(spec: Strip): TemplateResult {
  let next = 0;
  const groups = clusters(spec.tokens).map((tokens) => {
    const first = next;
    next += tokens.length;
    const breaks = tokens.some(({ text }) => text.includes("\n"));
    return html`${group(spec, first, tokens)}${breaks ? html`<br aria-hidden="true" />` : nothing}`;
  });
  const reveal = (passage?: Element): unknown =>
    requestAnimationFrame(() => passage?.parentNode && revealCursor(passage.parentNode));
  const text = spec.tokens.map((token) => token.text).join("");
  const layout = [spec.selected, text, spec.tokens.length > 0 && spec.marks(0).note === undefined];
  return html`<div class="passage strip" role="listbox" aria-label=${spec.name} aria-orientation="horizontal"
    dir=${direction(text)} @keydown=${roam} ${guard(layout, () => ref(reveal))}>${groups}</div>`;
}

/** `dir="auto"` does not look into the tokens, since each is isolated. */
function direction(text: string): "ltr" | "rtl" {
  const probe = Object.assign(document.createElement("p"), { dir: "auto", textContent: text });
  return probe.matches(":dir(rtl)") ? "rtl" : "ltr";
}

export const stripStyles = css`
  .sheet .strip {
    --ink: var(--accent);
    /* A line that is cut in half shows that there is more. */
    max-height: 12.6em;
    line-height: 1.3;
  }
  .chip,
  .chips {
    display: inline-grid;
    max-width: calc(100% - 3px);
    margin: 2px 1.5px;
    vertical-align: top;
    text-align: center;
    cursor: pointer;
  }
  .chip {
    outline: none;
  }
  .face {
    min-width: 0.6em;
    min-height: 1lh;
    padding: 0 0.12em;
    border-radius: 3px;
    background: color-mix(in srgb, var(--ink) calc(var(--shade) * 40%), transparent);
    box-shadow: inset 0 calc(-0.5px - var(--shade) * 3.5px) 0 color-mix(in srgb, var(--ink) 75%, transparent);
  }
  .strip .mark {
    color: inherit;
  }
  .chip[data-note]::after {
    content: attr(data-note);
    direction: ltr;
    min-height: 1lh;
    padding: 0.15em 0.2em 0;
    font: max(0.5em, 11px) / 1.25 var(--font);
    font-variant-numeric: tabular-nums;
    color: var(--muted);
  }
  .chip:hover .face {
    outline: 1px solid var(--muted);
  }
  .chip[aria-selected="true"] .face {
    outline: 2px solid var(--text);
  }
  .chip:focus-visible .face {
    outline: 3px solid var(--accent);
  }
  .chip.aside {
    --ink: var(--muted);
  }
  .chip.idle,
  .chips:has(.idle:first-child) {
    color: var(--muted);
  }
  .chip.idle .face {
    box-shadow: none;
  }
  .chip.plain .face {
    background: var(--tint);
    box-shadow: none;
  }
  .chips {
    grid-template-columns: repeat(var(--parts), auto);
    column-gap: 1px;
  }
  .chips .chip {
    grid-row: 1;
    grid-column: var(--part);
    max-width: none;
    margin: 0;
  }
  .chips > bdi {
    z-index: 1;
    grid-area: 1 / 1 / 2 / -1;
    padding: 0 0.12em;
    pointer-events: none;
  }
`;
