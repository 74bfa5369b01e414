import { css } from "lit";

export const stageTableStyles = css`
  .candidates {
    width: 100%;
    table-layout: fixed;
    border-collapse: collapse;
    font-variant-numeric: tabular-nums;
  }
  .candidates :is(th, td) {
    height: 25px;
    padding: 0;
    font-weight: 400;
    text-align: right;
    white-space: nowrap;
  }
  .candidates thead th {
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
    font: 1em / 24px var(--text-font);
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
  .value,
  .detail,
  .tail th {
    font-size: 0.83em;
  }
  .detail,
  .cut,
  .tail th {
    color: var(--muted);
  }
  .tail .detail {
    line-height: 12px;
    white-space: normal;
  }
  .bar,
  .tally {
    flex: none;
    width: calc(var(--share) * (100% - 3.6em));
    transition: width 90ms linear;
    forced-color-adjust: none;
  }
  .bar {
    height: 15px;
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
  .cut .bar {
    background: repeating-linear-gradient(135deg, var(--muted) 0 1px, transparent 1px 3px);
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
