import { type Box, boxAt, contains, grown, intersection, lettersOf, middleOf, overlaps } from "../dom/box.ts";
import { clipOf, drawnWithin, innerBox, type Scale, scaleOf, showsIn } from "../dom/screen.ts";
import type { Field, Layout } from "../fields/field.ts";

/** What the user sees of a field. */
export interface Scene {
  element: HTMLElement;
  /** The part of it that is on the screen. */
  frame: Box;
  /** The caret, or else all of the field. */
  anchor: Box;
  /** What must not be covered: the user's text, or else all of the field. */
  text: Box[];
  /** Present when the place of each character is known. */
  exact?: { layout: Layout; scale: Scale };
}

/** Undefined when the user cannot see the place where the text would go. */
export function survey(field: Field, scratch: HTMLElement): Scene | undefined {
  const { element } = field;
  if (drawnWithin(element).some((each) => getComputedStyle(each).opacity === "0")) return undefined;
  const clip = clipOf(element);
  const frame = intersection(clip, element.getBoundingClientRect());
  const scale = scaleOf(element);
  const layout = scale && field.layout(scale, scratch);
  if (!layout) {
    const seen = overlaps(frame, frame) && showsIn(boxAt(middleOf(frame), 2, 2), element);
    return seen ? { element, frame, anchor: frame, text: [frame] } : undefined;
  }

  const { caret, column, wraps } = layout;
  // Spaces hang over the end of a line that wraps, and the caret waits at the edge.
  const x = wraps ? Math.min(Math.max(caret.left, column.left), column.right) : caret.left;
  const anchor = { left: x - 1, top: caret.top, right: x + 1, bottom: caret.bottom };
  const nearCaret = intersection(grown(lettersOf(anchor), 4, 0), frame);
  const inSight =
    contains(grown(frame, 2, 0), lettersOf(anchor)) && showsIn(boxAt(middleOf(nearCaret), 0, 0), element);
  if (!inSight) return undefined;
  const text = layout.text.filter((box) => overlaps(box, clip)).map((box) => intersection(box, clip));
  return { element, frame, anchor, text, exact: { layout, scale } };
}

/** Whether the user would see words in all of these boxes as a part of the field. */
export function showsInField(boxes: Box[], { element, frame, exact }: Scene): boolean {
  const room = exact ? intersection(frame, innerBox(element, exact.scale, true)) : frame;
  return (
    boxes.length > 0 && boxes.map(lettersOf).every((box) => contains(room, box) && showsIn(box, element))
  );
}
