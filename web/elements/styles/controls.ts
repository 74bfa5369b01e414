import { css } from "lit";

export const controls = css`
  button {
    min-height: 2.4em;
    padding: 0.3em 1em;
    border: 1px solid var(--line);
    border-radius: calc(var(--radius) * 0.7);
    background: var(--background);
    color: var(--text);
    font: inherit;
    font-weight: 500;
    cursor: pointer;
  }
  button:hover {
    border-color: var(--accent);
  }
  button.primary {
    border-color: var(--accent);
    background: var(--accent);
    color: var(--background);
  }
  button.quiet {
    padding-inline: 0.6em;
    border-color: transparent;
    background: none;
    color: var(--accent);
  }
  button.quiet:hover {
    text-decoration: underline;
    text-underline-offset: 0.2em;
  }
  button[aria-disabled="true"] {
    opacity: 0.45;
    pointer-events: none;
  }
  textarea,
  select,
  input:is([type="text"], [type="number"]) {
    width: 100%;
    padding: 0.45em 0.7em;
    border: 1px solid color-mix(in srgb, var(--muted) 55%, var(--background));
    border-radius: calc(var(--radius) * 0.7);
    background: var(--background);
    color: var(--text);
    font: inherit;
  }
  /* An iPhone zooms the page when a field with smaller text gets the focus. */
  @media (pointer: coarse) {
    textarea,
    select,
    input:is([type="text"], [type="number"]) {
      font-size: max(1em, 16px);
    }
  }
  ::placeholder {
    color: var(--muted);
    opacity: 1;
  }
  input {
    margin: 0;
    accent-color: var(--accent);
  }
  summary {
    width: fit-content;
    color: var(--accent);
    font-weight: 500;
    cursor: pointer;
  }

  .slider {
    display: grid;
    grid-template-columns: 1fr auto;
    align-content: start;
    font-size: 0.87em;
    font-variant-numeric: tabular-nums;
  }
  .slider span,
  .field {
    color: var(--muted);
  }
  .slider input {
    grid-column: span 2;
    width: 100%;
    height: 24px;
    appearance: none;
    background: none;
    cursor: pointer;
    touch-action: pan-y;
  }
  .slider ::-webkit-slider-runnable-track {
    height: 3px;
    border-radius: 2px;
    background: var(--line);
  }
  .slider ::-moz-range-track {
    height: 3px;
    border-radius: 2px;
    background: var(--line);
  }
  .slider ::-webkit-slider-thumb {
    appearance: none;
    width: 15px;
    height: 15px;
    margin-top: -6px;
    border-radius: 50%;
    background: var(--accent);
  }
  .slider ::-moz-range-thumb {
    width: 15px;
    height: 15px;
    border: 0;
    border-radius: 50%;
    background: var(--accent);
  }
  @media (forced-colors: active) {
    .slider input {
      appearance: auto;
    }
  }
  .field,
  .check {
    display: flex;
    align-items: center;
    gap: 0.6em;
    font-size: 0.87em;
  }
  .check input {
    width: 1.2em;
    height: 1.2em;
  }
  .options {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(14em, 44%), 1fr));
    gap: 1em 2em;
  }
`;
