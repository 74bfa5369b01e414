/** A suggestion drawn as a continuation of the user's line. */
import { type Box, lettersOf, overlaps, textBoxes, wordBoxes } from "../dom/box.ts";
import { alignsToStart, copyStyle } from "../fields/field.ts";
import { type Scene, showsInField } from "./scene.ts";

const LOOK = /^(font-|letter-spacing|word-spacing|line-height|text-(transform|rendering)|direction)/;
const TRANSPARENT = /^rgba\(.*, 0\)$|\/ 0\)$/;

/** The elements that it takes, each within the one before. `start` is empty, and lies in front of `ghost`. */
export interface InlineParts {
  holder: HTMLElement;
  line: HTMLElement;
  start: HTMLElement;
  ghost: HTMLElement;
}

/** Lays the ghost out at the caret. Gives its boxes if it is then wholly in sight and covers no text. */
export function placeInline(parts: InlineParts, scene: Scene, afterSpace: boolean): Box[] | undefined {
  if (!scene.exact) return undefined;
  const { holder, line, start, ghost } = parts;
  const { caret, column, style, wraps } = scene.exact.layout;
  const { zoom, x, y } = scene.exact.scale;
  const rtl = style.direction === "rtl";
  const indent = rtl ? column.right - caret.right : caret.left - column.left;

  copyStyle(style, line, LOOK);
  Object.assign(line.style, {
    zoom,
    width: `${(column.right - column.left) / x / zoom}px`,
    textIndent: `${indent / x / zoom}px`,
    whiteSpace: wraps && alignsToStart(style) ? "pre-wrap" : "pre",
    color: `var(--nextword-ghost, color-mix(in srgb, ${style.color} 62%, transparent))`,
  });
  // The rest of a half-typed word may not go to the next line without its start.
  start.classList.toggle("breaks", afterSpace);
  Object.assign(holder.style, { left: "0", top: "0", scale: `${x} ${y}` });
  const origin = { left: line.getBoundingClientRect().left, top: start.getBoundingClientRect().top };
  Object.assign(holder.style, { left: `${column.left - origin.left}px`, top: `${caret.top - origin.top}px` });

  const text = ghost.firstChild as Text;
  const words = wordBoxes(text);
  const fits =
    !TRANSPARENT.test(getComputedStyle(ghost).color) &&
    readsOnward(text, rtl) &&
    words.every((word) => word.left >= column.left - 1 && word.right <= column.right + 1) &&
    words.every((word) => !scene.text.some((written) => overlaps(lettersOf(word), written))) &&
    showsInField(words, scene);
  return fits ? words : undefined;
}

/** Text that runs against the field's direction would seem to start at its far end. */
function readsOnward(text: Text, rtl: boolean): boolean {
  const at = text.data.search(/\p{L}{2}/u);
  if (at < 0) return true;
  const [[first], [second]] = [textBoxes(text, at, at + 1), textBoxes(text, at + 1, at + 2)];
  return (
    !first ||
    !second ||
    first.top !== second.top ||
    (rtl ? second.left <= first.left : second.left >= first.left)
  );
}
