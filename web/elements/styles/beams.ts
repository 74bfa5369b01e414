import { css } from "lit";

export const beamsStyles = css`
  .tree-options {
    grid-template-columns: repeat(3, minmax(0, 16em));
    column-gap: min(2em, 4cqw);
    align-items: end;
  }
  .tree {
    --row: 2.6em;
    position: relative;
    display: grid;
    align-items: start;
    overflow-x: auto;
    margin-bottom: 0.5em;
    grid-template-columns: max-content repeat(var(--depth), minmax(11.75em, 14em));
    min-height: calc(var(--rows) * var(--row) + 0.5em);
  }
  .level {
    display: grid;
    grid-template-columns: 2.4em minmax(0, 1fr);
    animation: appear 300ms;
  }
  @keyframes appear {
    from {
      opacity: 0;
    }
  }
  .edges {
    width: 100%;
    height: calc(var(--rows) * var(--row));
  }
  .edges path {
    fill: none;
    stroke: var(--bar);
    stroke-width: 1.5;
    vector-effect: non-scaling-stroke;
  }
  .edges .pruned {
    stroke: var(--muted);
    stroke-width: 1;
    stroke-dasharray: 2 3;
  }
  .edges .leading {
    stroke: var(--highlight);
    stroke-width: 2.5;
  }
  .level ol {
    display: grid;
    grid-template-columns: 100%;
    grid-auto-rows: var(--row);
    align-content: start;
    align-items: center;
  }
  .node {
    position: relative;
    display: flex;
    align-items: center;
    justify-content: space-between;
    gap: 0.3em;
    height: 2em;
    padding: 0 0.5em;
    border: 1px solid var(--bar);
    border-radius: 5px;
    white-space: nowrap;
  }
  .node .token {
    overflow: hidden;
    text-overflow: ellipsis;
  }
  .node bdi {
    font-family: var(--text-font);
  }
  .root {
    max-width: 8em;
    margin-top: 0.3em;
  }
  .score {
    font-size: 0.8em;
    font-weight: 400;
    color: var(--muted);
    font-variant-numeric: tabular-nums;
  }
  .node.pruned {
    border: 1px dashed var(--line);
    color: var(--muted);
  }
  .node.pruned .token {
    text-decoration: line-through;
  }
  .node.leading {
    border-color: var(--highlight);
    background: color-mix(in srgb, var(--highlight) 10%, transparent);
    font-weight: 700;
  }
  .verdict {
    display: grid;
    gap: 0.75em;
    align-content: start;
    min-height: 7em;
    padding-top: 1.25em;
    border-top: 1px solid var(--line);
  }
  .finalists {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(18em, 100%), 1fr));
    gap: 1em 2.25em;
  }
  .finalists .hint {
    margin-left: 0.5em;
    font-weight: 400;
  }
`;
