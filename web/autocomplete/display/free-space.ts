/** Finds room on the screen for a small box. */
import { type Box, boxAt, contains, distance, grown, overlaps, textBoxes } from "../dom/box.ts";
import { elementsIn, viewport } from "../dom/screen.ts";
import type { Scene } from "./scene.ts";

const GAP = 4;
/** Covering a label or a button is as bad as lying this many pixels further away. */
const COST_OF_COVERING = 150;
const CONTROLS = "a[href], button, input, select, textarea, summary, iframe, img";

interface Size {
  width: number;
  height: number;
}

/** The best place for a box near `anchor` that covers none of the user's text, in this field or another. */
export function findSpace(size: Size, anchor: Box, scene: Scene): Box | undefined {
  const screen = viewport();
  const taken = [scene.anchor, ...scene.text];
  // Of two places that are as near, the lower is where the eye goes next.
  const farness = (box: Box): number => distance(box, anchor) + (box.top < anchor.top ? GAP : 0);
  const places = placesAround(size, anchor, scene)
    .filter((box) => contains(screen, box) && !taken.some((text) => overlaps(box, text)))
    .sort((a, b) => farness(a) - farness(b));
  let best: { box?: Box; cost: number } = { cost: Infinity };
  for (const box of places) {
    if (farness(box) >= best.cost) break;
    const cost = farness(box) + costOfCovering(box, scene.element);
    if (cost < best.cost) best = { box, cost };
  }
  return best.box;
}

/** Above and below the anchor, each line and the field, and beside the field. Of equals, the first is best. */
function placesAround({ width, height }: Size, anchor: Box, { frame, text }: Scene): Box[] {
  const screen = grown(viewport(), -GAP, -GAP);
  const within = (left: number): number => Math.max(Math.min(left, screen.right - width), screen.left);
  const lefts = [
    within(Math.max(Math.min(anchor.left, frame.right - width), frame.left)),
    within(frame.right - width),
    frame.right + GAP,
    frame.left - GAP - width,
  ];
  const tops = [anchor, frame, ...text].flatMap(({ top, bottom }) => [bottom + GAP, top - GAP - height]);
  const distinct = (values: number[]): number[] => [...new Set(values.map(Math.round))];
  return distinct(lefts).flatMap((x) => distinct(tops).map((y) => boxAt({ x, y }, width, height)));
}

function costOfCovering(box: Box, field: Element): number {
  let cost = 0;
  for (const element of elementsIn(box, field)) {
    if (!element || field.contains(element)) continue;
    if (holdsUsersText(element)) return Infinity;
    const hasText = [...element.childNodes].some(
      (node) => node instanceof Text && textBoxes(node).some((text) => overlaps(text, box)),
    );
    if (hasText || element.closest(CONTROLS)) cost = COST_OF_COVERING;
  }
  return cost;
}

function holdsUsersText(element: Element): boolean {
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)
    return (
      element.value !== "" && !/^(button|submit|reset|image|checkbox|radio|range|color)$/.test(element.type)
    );
  return element instanceof HTMLElement && element.isContentEditable && element.textContent !== "";
}
