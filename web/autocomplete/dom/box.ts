/** Rectangles, in the viewport's pixels unless said otherwise. */
export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Point {
  x: number;
  y: number;
}

/** Layout rounds, so edges this close count as one. */
const SLACK = 1;

export function boxAt({ x, y }: Point, width: number, height: number): Box {
  return { left: x, top: y, right: x + width, bottom: y + height };
}

export function middleOf({ left, top, right, bottom }: Box): Point {
  return { x: (left + right) / 2, y: (top + bottom) / 2 };
}

/** Negative amounts shrink it. */
export function grown({ left, top, right, bottom }: Box, x: number, y: number): Box {
  return { left: left - x, top: top - y, right: right + x, bottom: bottom + y };
}

/** Boxes that do not meet give one that is inside out, and overlaps nothing. */
export function intersection(a: Box, b: Box): Box {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

export function overlaps(a: Box, b: Box): boolean {
  const { left, top, right, bottom } = intersection(a, b);
  return right - left > SLACK && bottom - top > SLACK;
}

export function contains(outer: Box, inner: Box): boolean {
  const { left, top, right, bottom } = grown(outer, SLACK, SLACK);
  return inner.left >= left && inner.top >= top && inner.right <= right && inner.bottom <= bottom;
}

/** Between their nearest points. */
export function distance(a: Box, b: Box): number {
  const { left, top, right, bottom } = intersection(a, b);
  return Math.hypot(Math.max(left - right, 0), Math.max(top - bottom, 0));
}

/** A line of text is taller than its letters, and reaches into its neighbours when lines are set close. */
export function lettersOf(line: Box): Box {
  return grown(line, 0, (line.top - line.bottom) / 6);
}

/** One box for each line that a part of a text node lies on. */
export function textBoxes(node: Text, start = 0, end = node.length): Box[] {
  const range = new Range();
  range.setStart(node, start);
  range.setEnd(node, end);
  return [...range.getClientRects()].filter(({ width }) => width > 0);
}

/** Spaces are left out, since they may hang over the end of a line. */
export function wordBoxes(node: Text): Box[] {
  const words = [...node.data.matchAll(/\S+/g)];
  return words.flatMap(({ 0: word, index }) => textBoxes(node, index, index + word.length));
}
