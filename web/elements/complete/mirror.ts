/**
 * A textarea cannot show text in two colours. So an invisible copy of its text lies over it, wrapped alike,
 * and the suggestion follows that copy.
 */
import { css } from "lit";

/** Whatever decides where a character falls. */
const LAYOUT =
  /^(font-|padding-(top|left|right)$|letter-spacing|word-|line-(height|break)|text-(align|indent|transform|rendering|wrap)|white-space|overflow-wrap|tab-size|hyphens|direction|unicode-bidi)/;

function backgroundBehind(field: Element): string {
  for (let element: Element | null = field; element; element = element.parentElement) {
    const { backgroundColor } = getComputedStyle(element);
    if (backgroundColor !== "rgba(0, 0, 0, 0)") return backgroundColor;
  }
  return "Canvas";
}

/** `mirror` holds one child, which holds the text and then the `.ghost`. */
export function layOver(field: HTMLTextAreaElement, mirror: HTMLElement): void {
  const copy = mirror.firstElementChild as HTMLElement;
  const ghost = mirror.querySelector(".ghost") as HTMLElement;
  const style = getComputedStyle(field);
  for (const name of style) if (LAYOUT.test(name)) copy.style.setProperty(name, style.getPropertyValue(name));
  copy.style.translate = `${-field.scrollLeft}px ${-field.scrollTop}px`;
  ghost.style.color = `var(--nextword-ghost, color-mix(in srgb, ${style.color} 62%, transparent))`;
  ghost.style.backgroundColor = backgroundBehind(field);

  // Measuring from where it lands works whichever ancestor positions it.
  mirror.style.left = mirror.style.top = "0";
  const origin = mirror.getBoundingClientRect();
  const box = field.getBoundingClientRect();
  mirror.style.left = `${box.left + field.clientLeft - origin.left}px`;
  mirror.style.top = `${box.top + field.clientTop - origin.top}px`;
  // clientWidth is rounded, and a fraction of a pixel can change where a line wraps.
  mirror.style.width = `${box.width - (field.offsetWidth - field.clientWidth)}px`;

  // The textarea has no room for a suggestion that wraps past its last line, so that hangs below it.
  const scrolledToEnd =
    field.scrollHeight - field.scrollTop - field.clientHeight <= parseFloat(style.paddingBottom) + 4;
  mirror.style.height = `${field.clientHeight + (scrolledToEnd ? overhang(field, ghost) : 0)}px`;
}

/** How far the ghost reaches below the field's visible part, in pixels. */
export function overhang(field: HTMLTextAreaElement, ghost: Element): number {
  const bottom = field.getBoundingClientRect().top + field.clientTop + field.clientHeight;
  return Math.max(ghost.getBoundingClientRect().bottom - bottom, 0);
}

export const mirrorStyles = css`
  .mirror { position: absolute; z-index: var(--nextword-ghost-layer, 1); overflow: clip; pointer-events: none; user-select: none; }
  .mirror > div { visibility: hidden; }
  .ghost { visibility: visible; }
  /* A touch screen has no Tab key. */
  @media (pointer: coarse) { .ghost { pointer-events: auto; } }
  @media (forced-colors: active) { .ghost { color: GrayText !important; font-style: italic; } }
`;
