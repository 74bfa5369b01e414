import { css } from "lit";

export const drawStyles = css`
  .outcome {
    flex: 1 1 18em;
    font-variant-numeric: tabular-nums;
  }
  .winner {
    font: 700 1.1em var(--text-font);
    color: var(--highlight);
  }
  .line {
    position: relative;
    margin-top: 1.4em;
  }
  .ranges {
    display: flex;
    height: 2.6em;
    border-radius: 4px;
    overflow: hidden;
    font-family: var(--text-font);
  }
  .range {
    display: grid;
    place-items: center;
    flex: 0 0 calc(var(--share) * 100%);
    min-width: 0;
    overflow: hidden;
    container-type: inline-size;
    white-space: nowrap;
    box-shadow: inset -1px 0 0 var(--background);
    background: var(--tint);
  }
  .range > span {
    max-width: 100%;
    overflow: hidden;
    text-overflow: ellipsis;
  }
  .range.rest {
    background: var(--surface);
    font: 0.87em var(--font);
  }
  .range.hit {
    background: var(--highlight-tint);
    font-weight: 700;
  }
  @container (width < 2.3em) {
    .range > span {
      display: none;
    }
  }
  .tallied {
    height: 1.7em;
    margin-top: 3px;
    font: 0.87em var(--font);
  }
  .tallied .range {
    background: var(--line);
    font-size: 1em;
  }
  .line input {
    position: absolute;
    inset: -0.9em -8px 0;
    width: calc(100% + 16px);
    height: calc(100% + 0.9em);
    opacity: 0;
    cursor: ew-resize;
  }
  .line:has(:focus-visible) {
    outline: 2px solid var(--accent);
    outline-offset: 3px;
    border-radius: 4px;
  }
  .marker {
    position: absolute;
    left: calc(var(--at) * 100% - 1px);
    top: -6px;
    width: 2px;
    height: 16px;
    background: var(--text);
    forced-color-adjust: none;
  }
  .marker::before {
    content: "";
    position: absolute;
    left: -6px;
    top: -9px;
    width: 14px;
    height: 14px;
    border-radius: 50%;
    background: inherit;
  }
  .axis {
    display: flex;
    justify-content: space-between;
    gap: 1em;
    margin-top: 0.4em;
    text-align: center;
  }
`;
