import { css } from "lit";

export const stageTableStyles = css`
  .steady {
    --row: max(24px, 1.67em);
    min-height: calc(var(--rows) * var(--row) + 1.4em);
  }
  .candidates {
    width: 100%;
    table-layout: fixed;
    border-collapse: collapse;
    font-variant-numeric: tabular-nums;
  }
  .candidates :is(th, td) {
    height: var(--row);
    padding: 0;
    font-weight: 400;
    text-align: right;
    white-space: nowrap;
  }
  .candidates thead th {
    height: 1.79em;
    font-size: 0.78em;
    color: var(--muted);
  }
  .candidates tr > :first-child {
    width: 38%;
    padding-right: 8px;
  }
  .candidates tr > :nth-child(2) {
    text-align: left;
  }
  .candidates tr > :last-child {
    width: 17%;
  }
  .name {
    display: block;
    width: 100%;
    min-height: 24px;
    padding: 0;
    border: 0;
    border-radius: 3px;
    background: none;
    color: inherit;
    font: 1em / 1.55 var(--text-font);
    text-align: right;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  button.name:hover {
    color: var(--accent);
    text-decoration: underline;
  }
  .chance {
    position: relative;
    display: flex;
    align-items: center;
    gap: 0.35em;
  }
  .opener {
    color: var(--accent);
    font: 0.83em / 1.8 var(--font);
    text-decoration: underline dotted;
    text-underline-offset: 0.25em;
  }
  .cut .opener {
    color: inherit;
    text-decoration: none;
  }
  .fewer {
    display: block;
    min-height: 24px;
    margin: auto;
    font-size: 0.83em;
  }
  .lifted {
    background: linear-gradient(90deg, var(--muted) 25%, transparent 0) top / 4px 1px repeat-x;
  }
  .value,
  .own-chance,
  .detail {
    font-size: 0.83em;
  }
  .detail,
  .own-chance,
  .cut {
    color: var(--muted);
  }
  .tail .detail {
    line-height: 1;
    white-space: normal;
  }
  .bar,
  .own-bar,
  .tally {
    flex: none;
    width: calc(var(--share) * (100% - 3.6em));
    forced-color-adjust: none;
  }
  .bar {
    height: 1em;
    border-radius: 0 2px 2px 0;
    background: var(--bar);
  }
  .overflowing {
    mask: linear-gradient(110deg, #000 78%, #0000 0 81%, #000 0 84%, #0000 0 87%, #000 0);
  }
  .tally {
    position: absolute;
    height: 3px;
    background: var(--text);
  }
  .stop .bar {
    height: 0.87em;
    transition: width 150ms ease-out;
  }
  .own-bar,
  th.own-chance::before {
    height: 2px;
    background: color-mix(in srgb, var(--muted) 70%, var(--background));
    forced-color-adjust: none;
  }
  .stop .none {
    opacity: 0;
  }
  .own-bar {
    position: absolute;
    top: calc(50% + 0.43em + 1px);
  }
  th.own-chance::before {
    content: "";
    display: inline-block;
    width: 0.7em;
    margin-right: 0.3em;
    vertical-align: middle;
  }
  .stop .candidates tr > :first-child {
    width: 27%;
  }
  .stop .candidates tr > :nth-child(n + 3) {
    width: 15%;
  }
  :is(.cut, .partly) .bar {
    --hatching: repeating-linear-gradient(135deg, var(--muted) 0 1px, transparent 1px 3px);
    background: var(--hatching);
  }
  .partly .bar {
    background: linear-gradient(90deg, var(--bar) calc(var(--kept) * 100%), transparent 0), var(--hatching);
  }
  .chosen :is(.name, .value) {
    color: var(--highlight);
    font-weight: 700;
  }
  .chosen .bar {
    background: var(--highlight-bar);
  }
  .pointer {
    flex: none;
    width: 6px;
    height: 9px;
    background: var(--highlight);
    clip-path: polygon(100% 0, 0 50%, 100% 100%);
    forced-color-adjust: none;
  }
`;
