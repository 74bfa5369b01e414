import type { Box } from "../dom/box.ts";
import { innerBox, type Scale } from "../dom/screen.ts";
import type { Caret } from "../index.ts";
import { alignsToStart, announce, copyStyle, type Field, type Layout } from "./field.ts";
import { TextCopy } from "./text-copy.ts";

/** Whatever decides where a character falls. */
const LAYOUT =
  /^(font-|letter-spacing|word-|line-(height|break)|text-(align|indent|transform|rendering|wrap)|white-space|overflow-wrap|tab-size|hyphens|direction|unicode-bidi)/;

/** An `<input>` or a `<textarea>`. Neither tells where its text is, so a copy that wraps alike is measured. */
export class TextField implements Field {
  readonly element: HTMLInputElement | HTMLTextAreaElement;
  readonly #copy = new TextCopy();

  constructor(element: HTMLInputElement | HTMLTextAreaElement) {
    this.element = element;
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
    const { scrollLeft, scrollTop } = element;
    const x = (at: number): number => column.left + (at - copy.left - scrollLeft * scale.zoom) * scale.x;
    const y = (at: number): number => column.top + spare + (at - copy.top - scrollTop * scale.zoom) * scale.y;
    const onScreen = ({ left, top, right, bottom }: Box): Box => ({
      left: x(left),
      top: y(top),
      right: x(right),
      bottom: y(bottom),
    });
    const frame = element.getBoundingClientRect();
    const inFrame = ({ top, bottom }: Box): boolean => y(bottom) > frame.top && y(top) < frame.bottom;
    return {
      caret: onScreen(this.#copy.caretBox),
      text: this.#copy.linesNearCaret(inFrame).map(onScreen),
      column,
      style,
      wraps: !oneLine && !/^(pre|nowrap)$/.test(style.whiteSpace),
    };
  }

  async insert(text: string): Promise<boolean> {
    const { value } = this.element;
    if (announce(this.element, "insertText", text)) this.#type(text);
    // A framework that refuses an edit has put its own value back by then.
    await Promise.resolve();
    return this.element.value !== value;
  }

  #type(text: string): void {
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
    const copy = this.#copy.element;
    const { value, selectionEnd } = this.element;
    copyStyle(style, copy, LAYOUT);
    if (this.element instanceof HTMLInputElement) copy.style.whiteSpace = "pre";
    Object.assign(copy.style, { zoom, width: `${width / zoom}px` });
    const lang = this.element.closest<HTMLElement>("[lang]")?.lang ?? "";
    // Even the same language would restyle every paragraph.
    if (copy.getAttribute("lang") !== lang) copy.lang = lang;
    this.#copy.write(value, selectionEnd ?? 0, !/^(normal|nowrap)$/.test(style.whiteSpace));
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
