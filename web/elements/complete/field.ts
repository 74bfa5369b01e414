import type { Caret } from "../../autocomplete/index.ts";
import type { Box } from "./box.ts";
import type { Scale } from "./screen.ts";

/** Where a field has drawn its text. */
export interface Layout {
  /** As tall as the text beside it, and of no width. */
  caret: Box;
  /** All that the user has written. */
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
  /** Inserts as typing does, so that frameworks see an ordinary edit, and as one step to undo. */
  insert(text: string): void;
  /** For an editor that can move its text aside: draws a suggestion, or none for "", and gives what must be in sight. */
  draw?(text: string): Box[];
}

/** Copies the properties whose names match. */
export function copyStyle(from: CSSStyleDeclaration, to: HTMLElement, names: RegExp): void {
  for (const name of from) if (names.test(name)) to.style.setProperty(name, from.getPropertyValue(name));
}

/** Whether a line grows away from a fixed start, as it does unless it is centred or set against its end. */
export function alignsToStart({ textAlign, direction }: CSSStyleDeclaration): boolean {
  return ["start", "justify", direction === "rtl" ? "right" : "left"].includes(textAlign);
}
