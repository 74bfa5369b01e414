import { css } from "lit";

export const stagesStyles = css`
  .stages {
    display: grid;
    grid-template-columns: repeat(var(--columns, 1), minmax(0, 1fr));
    gap: 2em;
  }
  .stages[aria-busy="true"] {
    opacity: 0.35;
    transition: opacity 200ms 300ms;
  }
  .figures + .hint {
    margin-top: 0.4em;
  }
  .key {
    margin-top: 1em;
  }
  .stage {
    display: grid;
    grid-row: span 4;
    grid-template: subgrid / minmax(0, 1fr);
    row-gap: 0.5em;
    align-items: start;
  }
  .knobs {
    display: flex;
    gap: 1.25em;
  }
  .knobs > * {
    flex: 1;
    min-width: 0;
  }
  .number {
    display: inline-grid;
    place-items: center;
    width: 1.65em;
    height: 1.65em;
    margin-right: 0.65em;
    border: 1px solid var(--muted);
    border-radius: 50%;
    font-size: 0.78em;
    color: var(--muted);
    vertical-align: 0.1em;
  }
  .placeholder {
    display: grid;
    place-items: center;
    min-height: 30em;
  }
  @container (width >= 36em) {
    .stages {
      --columns: 2;
    }
    /* The list's length changes with every token, and what lies below should not jump. */
    .steady {
      min-height: 225px;
    }
  }
  @container (width >= 66em) {
    .stages {
      --columns: 4;
    }
    .stages[data-count="5"] {
      --columns: 3;
    }
  }
  @container (width >= 78em) {
    .stages[data-count="5"] {
      --columns: 5;
      column-gap: 1.25em;
    }
  }
`;
