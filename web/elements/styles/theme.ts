import { css } from "lit";

/** The public custom properties and their defaults. Light or dark follows the page's color-scheme. */
export const theme = css`
  :host {
    --text: var(--nextword-text, light-dark(#1c2026, #e7e9ed));
    --muted: var(--nextword-muted, light-dark(#5a616c, #a3aab6));
    --background: var(--nextword-background, light-dark(#fff, #15171b));
    --surface: var(--nextword-surface, light-dark(#f6f5f1, #1f2228));
    --line: var(--nextword-line, light-dark(#dddcd7, #383c45));
    --accent: var(--nextword-accent, light-dark(#27549f, #93b6f5));
    --highlight: var(--nextword-highlight, light-dark(#b2460a, #f7a468));
    --font: var(--nextword-font, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif);
    --text-font: var(
      --nextword-text-font,
      Charter,
      "Iowan Old Style",
      "Sitka Text",
      "Charis SIL",
      Georgia,
      serif
    );
    --radius: var(--nextword-radius, 10px);

    --bar: color-mix(in srgb, var(--accent) 62%, var(--background));
    --highlight-bar: color-mix(in srgb, var(--highlight) 85%, var(--background));
    --tint: color-mix(in srgb, var(--accent) 19%, var(--background));
    --highlight-tint: color-mix(in srgb, var(--highlight) 32%, var(--background));

    display: block;
    color: var(--text);
    font: var(--nextword-font-size, 0.9375rem) / 1.45 var(--font);
    text-align: start;
  }
  :host([hidden]) {
    display: none;
  }
`;
