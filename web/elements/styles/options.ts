import { css } from "lit";

export const optionsStyles = css`
  .groups {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(16em, 1fr));
    gap: 1.25em 2em;
    margin-block: 0.9em 0.5em;
  }
  .group {
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 0;
  }
  .group legend {
    margin-bottom: 0.4em;
    padding: 0;
    font-weight: 600;
  }
  .group .options {
    grid-template-columns: minmax(0, 1fr);
    gap: 0.4em 1.5em;
  }
  .note {
    grid-column: 1 / -1;
  }
  .group-tab {
    display: none;
  }
  @container (width < 62em) {
    .groups {
      display: flex;
      flex-wrap: wrap;
      gap: 0.5em 1.1em;
      margin-top: 0.2em;
    }
    .group-tab {
      position: relative;
      display: block;
      padding-block: 0.35em;
      color: var(--muted);
      font-size: 0.93em;
      cursor: pointer;
    }
    .group-tab input {
      position: absolute;
      inset: 0;
      width: 100%;
      height: 100%;
      appearance: none;
      cursor: inherit;
    }
    .group-tab:has(:checked) {
      color: var(--text);
      text-decoration: underline 2px var(--accent);
      text-underline-offset: 0.45em;
    }
    .group {
      order: 1;
      width: 100%;
    }
    .group legend,
    .group-tab:not(:has(:checked)) + .group {
      display: none;
    }
    .group .options {
      grid-template-columns: repeat(auto-fill, minmax(min(12em, 44%), 1fr));
    }
  }
`;
