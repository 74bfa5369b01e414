import { css, html, type TemplateResult } from "lit";
import { singly } from "../../elements/views/clicks.ts";
import type { View } from "../../elements/views/controls.ts";

/** A line in a list of models, or of what is stored. */
export function storageRow(name: string, note: string, actions: View, gone = false): TemplateResult {
  return html`<li class=${gone ? "gone" : ""}>
    <div><b><bdi>${name}</bdi></b><p class="hint">${note}</p></div>
    <div class="actions">${actions}</div>
  </li>`;
}

export function rowButton(
  label: string,
  subject: string,
  act: () => unknown,
  enabled = true,
  kind = "",
): TemplateResult {
  const click = singly(() => enabled && act());
  return html`<button type="button" class=${kind} aria-label="${label}: ${subject}" aria-disabled=${!enabled}
    @click=${click}>${label}</button>`;
}

export const storageRowStyles = css`
  h3 {
    display: flex;
    flex-wrap: wrap;
    align-items: baseline;
    justify-content: space-between;
    column-gap: 1em;
    margin-bottom: 0.4em;
    font-size: 1em;
    font-weight: 600;
  }
  h3 .hint {
    font-weight: 400;
  }
  li {
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 0.75em;
    padding-block: 0.55em;
    border-bottom: 1px solid var(--line);
    overflow-wrap: anywhere;
  }
  .actions {
    display: flex;
    flex: none;
    align-items: center;
    gap: 0.25em;
  }
  /* "Delete" and "Deleted" take the same room, so that nothing wraps anew. */
  .actions .quiet {
    min-width: 5.4em;
  }
  .gone b {
    color: var(--muted);
    text-decoration: line-through;
  }
`;
