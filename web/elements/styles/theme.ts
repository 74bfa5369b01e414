import { css } from "lit";

/** The public custom properties and their defaults. `--backdrop` is the page's own colour, where it is known. */
export const palette = css`
  --text: var(--nextword-text, light-dark(#1c2026, #e7e9ed));
  --muted: var(--nextword-muted, light-dark(#565d68, #aab1bc));
  --background: var(--nextword-background, var(--backdrop, light-dark(#fff, #15171b)));
  --surface: var(--nextword-surface, color-mix(in srgb, light-dark(#6b5d1f, #a9b8dc) 6%, var(--background)));
  --line: var(--nextword-line, color-mix(in srgb, light-dark(#3f3a1e, #c8d4f0) 18%, var(--background)));
  --accent: var(--nextword-accent, light-dark(#27549f, #93b6f5));
  --highlight: var(--nextword-highlight, light-dark(#a94108, #f7a468));
  --font: var(--nextword-font, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif);
  --text-font: var(--nextword-text-font, Charter, "Iowan Old Style", "Sitka Text", "Charis SIL", Georgia, serif);
  --radius: var(--nextword-radius, 10px);

  --bar: color-mix(in srgb, var(--accent) 62%, var(--background));
  --highlight-bar: color-mix(in srgb, var(--highlight) 85%, var(--background));
  --tint: color-mix(in srgb, var(--accent) 19%, var(--background));
  --highlight-tint: color-mix(in srgb, var(--highlight) 32%, var(--background));
`;

/** For an element with no `Frame`. Light or dark follows the page's color-scheme. */
export const theme = css`
  :host {
    --backdrop: initial;
    ${palette}
    display: block;
    color: var(--text);
    font: var(--nextword-font-size, clamp(15px, 0.9375rem, 24px)) / 1.45 var(--font);
    text-align: start;
  }
  :host([hidden]) {
    display: none;
  }
`;
