/** What the three figures have in common. */
import { css, html, nothing, type TemplateResult } from "lit";
import type { Token } from "nextword";
import type { Context, Experiment } from "../../state/experiment.ts";
import { errorNote, inputValue } from "../../views/controls.ts";
import { marked } from "../../views/token.ts";
import { hexBytes, isFragment } from "../words.ts";

/** The prompt, and under it whatever went wrong. */
export function textField({ context, settings, error }: Experiment): TemplateResult {
  return html`<label class="own-text"><span class="hint">Your text</span>
      <textarea rows="2" dir="auto" spellcheck="false" placeholder="Type or paste any text" .value=${settings.prompt}
        @input=${(event: Event) => context.setup.change({ prompt: inputValue(event) })}></textarea>
    </label>
    ${errorNote(error)}`;
}

/** Says what a table or a recording cannot do, and where a model that can is to be had. */
export function needsModel({ models: { offered, starter } }: Context, reason: string): TemplateResult {
  const live = [starter, offered].filter((model) => model && !model.isTable);
  const way = live.some((model) => model?.loading) ? "One is on its way." : "Load one above.";
  return html`<p class="notice needs-model" role="status">${reason} This figure needs a live model. ${live.length > 0 ? way : nothing}</p>`;
}

/** A token with no bytes has its description for a text. */
export function label(token: Token): TemplateResult {
  if (token.text && token.bytes.length > 0 && !isFragment(token))
    return html`<bdi>${marked(token.text)}</bdi>`;
  return html`<span class="special">${hexBytes(token) || token.text || `#${token.id}`}</span>`;
}

export const partsStyles = css`
  .own-text {
    display: grid;
    gap: 0.2em;
  }
  .own-text textarea {
    max-height: 7em;
    font: max(1.1em, 16px) / 1.4 var(--text-font);
    field-sizing: content;
    resize: none;
  }
  @supports not (field-sizing: content) {
    .own-text textarea {
      min-height: calc(2lh + 1em);
      resize: vertical;
    }
  }
  .said {
    font-variant-numeric: tabular-nums;
    overflow-wrap: anywhere;
  }
  .small-print {
    max-width: 62em;
  }
  .share-bar {
    display: block;
    width: calc(var(--share) * 100%);
    height: 0.7em;
    border-radius: 2px;
    background: var(--bar);
    forced-color-adjust: none;
  }
`;
