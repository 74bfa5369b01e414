import type { Box } from "../dom/box.ts";
import type { Scale } from "../dom/screen.ts";
import type { Caret } from "../index.ts";

/** Where a field has drawn its text. */
export interface Layout {
  /** As tall as the text beside it, and of no width. */
  caret: Box;
  /** What the user has written, or at least all of it that is in sight. */
  text: Box[];
  /** Lines start and end at its sides. */
  column: Box;
  /** Of the text at the caret. */
  style: CSSStyleDeclaration;
  wraps: boolean;
}

/** One kind of place to type in. Nothing but `insert` changes its value. */
export interface Field {
  readonly element: HTMLElement;
  /** Undefined while text is selected, or the field is not to be completed. */
  read(): Required<Caret> | undefined;
  /** Values that change when the text or the caret does, and are cheap enough to read on every frame. */
  stamp(): unknown[];
  /** Whether it has room for this much more text. */
  takes(text: string): boolean;
  /** `scratch` is an unseen element to measure in. Undefined if the layout cannot be known. */
  layout(scale: Scale, scratch: HTMLElement): Layout | undefined;
  /** Inserts as typing does, so that frameworks see an ordinary edit, and as one step to undo. False if the editor refused. */
  insert(text: string): Promise<boolean>;
  /** For an editor that can move its text aside: draws a suggestion, or none for "", and gives what must be in sight. */
  draw?(text: string): Box[];
}

/** Sends the event that comes before a user's edit, which `execCommand` does not. False if the page cancels it. */
export function announce(element: HTMLElement, inputType: string, data?: string): boolean {
  const init = { bubbles: true, composed: true, cancelable: true, inputType, data };
  return element.dispatchEvent(new InputEvent("beforeinput", init));
}

/** Listing the hundreds of properties takes longer than copying the few that match. */
const matchingNames = new Map<RegExp, string[]>();

/** Copies the properties whose names match. */
export function copyStyle(from: CSSStyleDeclaration, to: HTMLElement, pattern: RegExp): void {
  const names = matchingNames.get(pattern) ?? [...from].filter((name) => pattern.test(name));
  // An element that is out of the page lists none.
  if (names.length > 0) matchingNames.set(pattern, names);
  for (const name of names) to.style.setProperty(name, from.getPropertyValue(name));
}

/** Whether a line grows away from a fixed start, as it does unless it is centred or set against its end. */
export function alignsToStart({ textAlign, direction }: CSSStyleDeclaration): boolean {
  return ["start", "justify", direction === "rtl" ? "right" : "left"].includes(textAlign);
}
