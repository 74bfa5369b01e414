/** Asks the browser where an element is drawn, and what else is drawn there. */
import { lineage } from "../../shared/backdrop.ts";
import { type Box, boxAt, grown, intersection, type Point } from "./box.ts";

export const TOP_LAYER = ":modal, :popover-open, :fullscreen";
/** Less than the smallest control, so that none slips between two samples. */
const SAMPLE_GAP = 14;

/** How an element's own pixels become the viewport's: zoomed before layout, and stretched after it. */
export interface Scale {
  zoom: number;
  x: number;
  y: number;
}

/** The element and those that it is drawn within. What lies in the top layer is free of all further out. */
export function drawnWithin(element: Element): Element[] {
  const all = lineage(element);
  return all.slice(0, all.findIndex((each) => each.matches(TOP_LAYER)) + 1 || undefined);
}

export function hasFocus(element: Element): boolean {
  return (element.getRootNode() as Partial<DocumentOrShadowRoot>).activeElement === element;
}

export function focusedIn(root: DocumentOrShadowRoot): Element | null {
  const { activeElement } = root;
  return (activeElement?.shadowRoot && focusedIn(activeElement.shadowRoot)) ?? activeElement;
}

/** Undefined if text cannot be laid over it to match: it is turned, mirrored, recoloured or set vertically. */
export function scaleOf(element: HTMLElement): Scale | undefined {
  const scale = { zoom: element.currentCSSZoom ?? 1, x: 1, y: 1 };
  for (const ancestor of drawnWithin(element)) {
    const style = getComputedStyle(ancestor);
    const { a, b, c, d } = new DOMMatrix(style.transform);
    const [x, y = x] = style.scale === "none" ? [1] : style.scale.split(" ").map(Number);
    const turned =
      b !== 0 ||
      c !== 0 ||
      a * x <= 0 ||
      d * y <= 0 ||
      Number.parseFloat(style.rotate.split(" ").at(-1) ?? "");
    if (turned || style.filter !== "none" || style.mixBlendMode !== "normal") return undefined;
    scale.x *= a * x;
    scale.y *= d * y;
  }
  // This catches whatever else can resize it, such as perspective or an SVG's viewBox.
  const width = element.getBoundingClientRect().width / (scale.x * scale.zoom);
  const plain = Math.abs(width - element.offsetWidth) <= 1;
  return plain && getComputedStyle(element).writingMode === "horizontal-tb" ? scale : undefined;
}

/** What is left of the window by a pinch and by a keyboard on the screen. */
export function viewport(): Box {
  const { offsetLeft, offsetTop, width, height } = visualViewport as VisualViewport;
  return boxAt({ x: offsetLeft, y: offsetTop }, width, height);
}

/** Nothing that the element holds is drawn outside this. */
export function clipOf(element: Element): Box {
  let clip = viewport();
  for (const ancestor of drawnWithin(element)) {
    // The body's overflow is the window's.
    if (ancestor === document.body) break;
    const { overflowX, overflowY, display, position } = getComputedStyle(ancestor);
    const clips = overflowX !== "visible" && overflowY !== "visible" && !/^(contents|inline)$/.test(display);
    if (clips) clip = intersection(clip, ancestor.getBoundingClientRect());
    if (position === "absolute" || position === "fixed") break;
  }
  return clip;
}

/** Inside its borders and scroll bars, and with `padded` false inside its padding too. */
export function innerBox(element: HTMLElement, scale: Scale, padded: boolean): Box {
  const style = getComputedStyle(element);
  const border = (side: string): number => Number.parseFloat(style.getPropertyValue(`border-${side}-width`));
  const padding = (side: string): number =>
    padded ? 0 : Number.parseFloat(style.getPropertyValue(`padding-${side}`));
  // The client sizes are rounded, and a fraction of a pixel can change where a line wraps.
  const bar = (size: number): number => (size > 2 && element.localName !== "input" ? Math.round(size) : 0);
  const upright = bar(element.offsetWidth - element.clientWidth - border("left") - border("right"));
  const level = bar(element.offsetHeight - element.clientHeight - border("top") - border("bottom"));
  const onLeft = bar(element.clientLeft - border("left")) && upright;

  const { left, top, right, bottom } = element.getBoundingClientRect();
  const [x, y] = [scale.x * scale.zoom, scale.y * scale.zoom];
  return {
    left: left + (border("left") + padding("left") + onLeft) * x,
    top: top + (border("top") + padding("top")) * y,
    right: right - (border("right") + padding("right") + upright - onLeft) * x,
    bottom: bottom - (border("bottom") + padding("bottom") + level) * y,
  };
}

/** The topmost element, looking into open shadow roots and into the one that holds `near`. */
function elementAt({ x, y }: Point, near: Element): Element | null {
  let found = (near.getRootNode() as Document | ShadowRoot).elementFromPoint(x, y);
  while (found?.shadowRoot) {
    const inner = found.shadowRoot.elementFromPoint(x, y);
    if (!inner || !found.shadowRoot.contains(inner)) break;
    found = inner;
  }
  return found;
}

/** The topmost elements across a box. Null stands for a part that is off the page. */
export function elementsIn(box: Box, near: Element): (Element | null)[] {
  const { left, top, right, bottom } = grown(box, -1, -1);
  const across = (from: number, to: number): number[] => {
    const steps = Math.max(Math.ceil((to - from) / SAMPLE_GAP), 1);
    return Array.from({ length: steps + 1 }, (_, i) => from + ((to - from) * i) / steps);
  };
  const found = across(top, bottom).flatMap((y) => across(left, right).map((x) => elementAt({ x, y }, near)));
  return [...new Set(found)];
}

/** Whether the user sees `element` all over `box`: nothing covers it there, and nothing has cut it off. */
export function showsIn(box: Box, element: Element): boolean {
  return elementsIn(box, element).every((found) => found && drawnWithin(found).includes(element));
}
