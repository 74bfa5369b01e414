import { css } from "lit";

export const drawStyles = css`
  .outcome {
    flex: 1 1 18em;
    min-width: 0;
    overflow-wrap: anywhere;
    font-variant-numeric: tabular-nums;
  }
  .winner {
    font: 700 1.1em / 1 var(--text-font);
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
    inset: -0.9em 0 0;
    width: 100%;
    height: calc(100% + 0.9em);
    appearance: none;
    opacity: 0;
    cursor: ew-resize;
    touch-action: pan-y;
  }
  /* With a thumb this thin, the input's values lie where the line shows them. */
  .line ::-webkit-slider-thumb {
    appearance: none;
    width: 2px;
    height: 3.5em;
  }
  .line ::-moz-range-thumb {
    width: 2px;
    border: 0;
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
  .draw .notice {
    margin-top: 0.75em;
  }
  @container (width < 36em) {
    .draw .heading {
      flex-wrap: nowrap;
      gap: 0.6em;
    }
    .draw .title {
      display: none;
    }
    .draw .outcome {
      align-content: center;
      min-height: 2.9em;
      font-size: 0.93em;
      line-height: 1.3;
    }
    .draw .heading button {
      flex: 0 0 7em;
      padding: 0.25em 0.3em;
      font-size: 0.87em;
      line-height: 1.2;
    }
    .line {
      margin-top: 1.1em;
    }
    .line .ranges {
      height: 2.1em;
    }
    .axis {
      margin-top: 0.2em;
    }
  }
`;
