import { css, html, type TemplateResult } from "lit";

export interface Stop<Id> {
  id: Id;
  title: string;
  /** A glimpse of what the stop holds, for the eye only. */
  glimpse: unknown;
}

/** Picks one of several figures where there is no room to show them all. `kind` "linked" shows them as a chain. */
export function stepper<Id>(
  label: string,
  stops: readonly Stop<Id>[],
  current: Id,
  pick: (id: Id) => void,
  kind = "",
): TemplateResult {
  return html`<div class="stepper ${kind}" role="group" aria-label=${label}>
    ${stops.map(
      ({
        id,
        title,
        glimpse,
      }) => html`<button type="button" aria-pressed=${id === current} @click=${() => pick(id)}>
        <span>${title}</span><span class="glimpse" aria-hidden="true">${glimpse}</span>
      </button>`,
    )}
  </div>`;
}

export const stepperStyles = css`
  .stepper {
    display: flex;
    padding: 3px;
    border-radius: var(--radius);
    background: var(--surface);
  }
  .stepper button {
    position: relative;
    display: grid;
    flex: 1 1 auto;
    min-width: 0;
    padding: 0.25em 0.15em;
    border-color: transparent;
    background: none;
    color: var(--muted);
    font-size: clamp(0.7em, 3.6cqw, 0.93em);
    line-height: 1.3;
  }
  .stepper button > * {
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .stepper button[aria-pressed="true"] {
    border-color: var(--accent);
    background: var(--background);
    color: var(--text);
  }
  /* Its width follows the title, so that the stops hold still while their figures change. */
  .glimpse {
    contain: inline-size;
    height: 1.4em;
    font-size: 0.9em;
    font-weight: 400;
    font-variant-numeric: tabular-nums;
  }
  .linked button + button {
    margin-left: min(16px, 2.4cqw);
  }
  .linked button + button::before {
    content: "";
    position: absolute;
    top: calc(50% - 3px);
    left: calc(min(16px, 2.4cqw) / -2 - 6px);
    width: 6px;
    height: 6px;
    border: solid var(--muted);
    border-width: 1px 1px 0 0;
    rotate: 45deg;
  }
  /* Too many stops for one row take two. */
  @container (width < 28em) {
    .linked:has(> :nth-child(6)) {
      display: grid;
      grid-template-columns: repeat(3, minmax(0, 1fr));
    }
    .linked:has(> :nth-child(6)) > :nth-child(4) {
      margin-left: 0;
    }
    .linked:has(> :nth-child(6)) > :nth-child(4)::before {
      content: none;
    }
  }
  @media (forced-colors: active) {
    .stepper button[aria-pressed="false"] {
      border-color: ButtonFace;
    }
  }
`;
