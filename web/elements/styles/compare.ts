import { css } from "lit";

export const compareStyles = css`
  .prose,
  .own textarea {
    font: 1.1em / 1.55 var(--text-font);
    overflow-wrap: anywhere;
  }
  .stage > .prose {
    min-height: 8em;
  }
  .lead {
    color: var(--muted);
  }
  mark {
    color: inherit;
    background: color-mix(in srgb, var(--highlight) 14%, transparent);
    text-decoration: underline 1px var(--highlight);
    text-underline-offset: 0.22em;
  }
  .own {
    display: grid;
    grid-template-rows: 1fr auto;
    gap: 0.4em;
    align-self: stretch;
  }
  .own textarea {
    min-height: 6em;
    resize: none;
  }
  .plot {
    display: block;
    width: 100%;
    height: 5em;
    margin-top: 0.5em;
    border-top: 1px dotted var(--line);
    fill: var(--bar);
  }
  .plot .looping {
    fill: var(--highlight-bar);
  }
  .variety {
    padding-top: 1.25em;
    border-top: 1px solid var(--line);
  }
  .repeats {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(26em, 100%), 1fr));
    gap: 1em 2.25em;
    margin-top: 1em;
  }
  .repeats .prose {
    font-size: 1.03em;
  }
`;
