import type { Caret } from "../../autocomplete/index.ts";
import { type Box, textBoxes } from "./box.ts";
import { alignsToStart, copyStyle, type Field, type Layout } from "./field.ts";
import { innerBox, type Scale } from "./screen.ts";

/** Whatever decides where a character falls. */
const LAYOUT =
  /^(font-|letter-spacing|word-|line-(height|break)|text-(align|indent|transform|rendering|wrap)|white-space|overflow-wrap|tab-size|hyphens|direction|unicode-bidi)/;
/** Gives an empty last line its height. */
const ZERO_WIDTH_SPACE = "\u200b";

/** An `<input>` or a `<textarea>`. Neither tells where its text is, so a copy that wraps alike is measured. */
export class TextField implements Field {
  readonly element: HTMLInputElement | HTMLTextAreaElement;
  readonly #copy = document.createElement("div");
  readonly #before = new Text();
  readonly #caret = document.createElement("span");
  readonly #after = new Text();

  constructor(element: HTMLInputElement | HTMLTextAreaElement) {
    this.element = element;
    this.#copy.append(this.#before, this.#caret, this.#after);
  }

  read(): Required<Caret> | undefined {
    const { value, selectionStart, selectionEnd, readOnly } = this.element;
    if (readOnly || selectionEnd === null || selectionStart !== selectionEnd) return undefined;
    return { before: value.slice(0, selectionEnd), after: value.slice(selectionEnd) };
  }

  stamp(): unknown[] {
    const { value, selectionStart, selectionEnd, readOnly, maxLength } = this.element;
    return [value, selectionStart, selectionEnd, readOnly, maxLength];
  }

  takes(text: string): boolean {
    const { maxLength, value } = this.element;
    return maxLength < 0 || value.length + text.length <= maxLength;
  }

  layout(scale: Scale, scratch: HTMLElement): Layout | undefined {
    const { element } = this;
    const style = getComputedStyle(element);
    const column = innerBox(element, scale, false);
    const copy = this.#layOutCopy(style, (column.right - column.left) / scale.x, scale.zoom, scratch);
    if (!this.#agrees(style, copy.height / scale.zoom)) return undefined;

    const oneLine = element instanceof HTMLInputElement;
    const spare = oneLine ? (column.bottom - column.top - copy.height * scale.y) / 2 : 0;
    const x = (at: number): number =>
      column.left + (at - copy.left - element.scrollLeft * scale.zoom) * scale.x;
    const y = (at: number): number =>
      column.top + spare + (at - copy.top - element.scrollTop * scale.zoom) * scale.y;
    const onScreen = ({ left, top, right, bottom }: Box): Box => ({
      left: x(left),
      top: y(top),
      right: x(right),
      bottom: y(bottom),
    });
    return {
      caret: onScreen(this.#caret.getBoundingClientRect()),
      text: [...textBoxes(this.#before), ...textBoxes(this.#after)].map(onScreen),
      column,
      style,
      wraps: !oneLine && !/^(pre|nowrap)$/.test(style.whiteSpace),
    };
  }

  insert(text: string): void {
    const { element } = this;
    this.#endUndoStep();
    // This is deprecated, but nothing else keeps the undo history.
    if (!document.execCommand("insertText", false, text)) {
      const caret = element.selectionEnd ?? 0;
      element.setRangeText(text, caret, caret, "end");
      const init = { bubbles: true, composed: true, inputType: "insertText", data: text };
      element.dispatchEvent(new InputEvent("input", init));
    }
    this.#endUndoStep();
  }

  /** Any move of the selection does that. */
  #endUndoStep(): void {
    const { selectionStart, selectionEnd } = this.element;
    this.element.setSelectionRange(0, selectionEnd);
    this.element.setSelectionRange(selectionStart, selectionEnd);
  }

  #layOutCopy(style: CSSStyleDeclaration, width: number, zoom: number, scratch: HTMLElement): DOMRect {
    const copy = this.#copy;
    const { value, selectionEnd } = this.element;
    copyStyle(style, copy, LAYOUT);
    if (this.element instanceof HTMLInputElement) copy.style.whiteSpace = "pre";
    Object.assign(copy.style, { zoom, width: `${width / zoom}px` });
    copy.lang = this.element.closest<HTMLElement>("[lang]")?.lang ?? "";
    // Even the same text would be laid out again.
    const [before, after] = [
      value.slice(0, selectionEnd ?? 0),
      value.slice(selectionEnd ?? 0) + ZERO_WIDTH_SPACE,
    ];
    if (this.#before.data !== before) this.#before.data = before;
    if (this.#after.data !== after) this.#after.data = after;
    if (copy.parentNode !== scratch) scratch.replaceChildren(copy);
    return copy.getBoundingClientRect();
  }

  /** Checks the copy against what little the field does tell. */
  #agrees(style: CSSStyleDeclaration, height: number): boolean {
    const { element } = this;
    // The browser's own buttons take an unknown width from the end of the line.
    if (element instanceof HTMLInputElement)
      return alignsToStart(style) || !(element.type === "search" || element.list);
    const padded = height + Number.parseFloat(style.paddingTop) + Number.parseFloat(style.paddingBottom);
    const halfLine = Number.parseFloat(style.fontSize) / 2;
    return Math.abs(Math.max(padded, element.clientHeight) - element.scrollHeight) < halfLine;
  }
}
