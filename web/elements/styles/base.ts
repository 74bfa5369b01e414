import { css } from "lit";
import { controls } from "./controls.ts";
import { theme } from "./theme.ts";

const reset = css`
  *,
  ::before {
    box-sizing: border-box;
  }
  h1,
  h2,
  h3,
  p,
  dl,
  dd,
  ol,
  ul {
    margin: 0;
    padding: 0;
  }
  ol,
  ul {
    list-style: none;
  }
  b {
    font-weight: 600;
  }
  a {
    color: var(--accent);
    text-underline-offset: 0.2em;
  }
  :focus-visible {
    outline: 2px solid var(--accent);
    outline-offset: 2px;
  }
  @media (prefers-reduced-motion: reduce) {
    * {
      animation: none !important;
      transition: none !important;
    }
  }
`;

const pieces = css`
  .stack {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 1.6em;
  }
  .row {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0.5em;
  }
  .heading {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 0.4em 1.25em;
  }
  .title {
    font-size: 1.07em;
    font-weight: 600;
  }
  .hint {
    font-size: 0.87em;
    color: var(--muted);
  }
  .error,
  .notice {
    padding: 0.7em 1em;
    border-left: 3px solid var(--accent);
    background: var(--surface);
    overflow-wrap: anywhere;
  }
  .error {
    border-color: var(--highlight);
  }
  .error::before {
    content: "Error: ";
    font-weight: 600;
  }
  .unseen {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
    white-space: nowrap;
  }
  .figures {
    display: flex;
    flex-wrap: wrap;
    justify-content: space-between;
    gap: 0.5em;
    padding-top: 0.5em;
    border-top: 1px solid var(--line);
    font-size: 0.87em;
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .figures dt {
    font-size: 0.9em;
    color: var(--muted);
  }
  .figures > :last-child {
    text-align: right;
  }
  .mark {
    font-weight: 400;
    color: color-mix(in srgb, currentColor 80%, var(--background));
  }
  s .mark {
    color: inherit;
  }
  .special {
    padding: 0 0.3em;
    border: 1px solid var(--muted);
    border-radius: 3px;
    font: 0.68em ui-monospace, monospace;
    vertical-align: 0.2em;
    white-space: nowrap;
  }
  .ending::before {
    content: "…" / "";
    color: var(--muted);
    font-size: 0.8em;
  }
`;

/** What the elements and the page have in common. */
export const commonStyles = [reset, controls, pieces];

export const baseStyles = [theme, commonStyles];
