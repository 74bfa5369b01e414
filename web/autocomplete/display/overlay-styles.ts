export const OVERLAY_STYLES = `
  :host { display: contents !important; }
  [hidden] { display: none !important; }
  .layer {
    all: initial;
    position: fixed;
    top: 0;
    left: 0;
    direction: ltr;
    pointer-events: none;
    -webkit-user-select: none;
    user-select: none;
  }
  .layer > * { position: absolute; top: 0; left: 0; }
  .scratch { width: 0; height: 0; overflow: clip; visibility: hidden; }
  .scratch > * > * { unicode-bidi: inherit; }
  .scratch > * > :not(:first-child) { text-indent: 0; }
  .inline { transform-origin: 0 0; }
  .breaks::before { content: "\\200b"; }
  .bubble, .keys {
    box-sizing: border-box;
    width: max-content;
    border: 1px solid var(--nextword-line, color-mix(in srgb, CanvasText 28%, Canvas));
    border-radius: 6px;
    background: var(--nextword-background, Canvas);
    color: var(--nextword-text, CanvasText);
    font-family: var(--nextword-font, system-ui, sans-serif);
    line-height: 1.35;
    overflow-wrap: anywhere;
  }
  .bubble { padding: 2px 8px; box-shadow: 0 1px 4px #0003; font-size: 15px; cursor: pointer; }
  .bubble.placed { pointer-events: auto; }
  .typed { opacity: 0.65; }
  .bubble .ghost { font-weight: 500; }
  .keys { padding: 1px 6px; color: var(--nextword-muted, color-mix(in srgb, CanvasText 75%, Canvas)); font-size: 12px; }
  .status { position: fixed; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }
  @media (pointer: coarse) { .bubble { padding: 8px 12px; font-size: 16px; } }
  @media (forced-colors: active) { .inline .ghost { color: GrayText; font-style: italic; } }
  @media print { .layer { display: none; } }
`;
