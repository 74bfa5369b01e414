import { type Box, textBoxes } from "../dom/box.ts";
import { drawnWithin, innerBox, type Scale } from "../dom/screen.ts";
import type { Caret } from "../index.ts";
import { announce, type Field, type Layout } from "./field.ts";
import { isBlock, type Position, textAround } from "./rich-text.ts";
import { endEditorsUndoStep } from "./undo-step.ts";

const NOT_TEXT = "img, svg, video, canvas, iframe, input, hr, [contenteditable=false]";
/** Editors join edits that are up to a second apart. */
const JOINING_MS = 1500;
/** How long an editor may take to draw an edit that it has made its own. */
const RENDER_FRAMES = 6;

/** A `contenteditable` element. Its DOM is its value and often an editor's, so no suggestion goes into it. */
export class RichField implements Field {
  readonly element: HTMLElement;
  #text: string | null;
  #changedAt = -Infinity;

  constructor(element: HTMLElement) {
    this.element = element;
    this.#text = element.textContent;
  }

  read(): Required<Caret> | undefined {
    const { textContent } = this.element;
    if (textContent !== this.#text) [this.#text, this.#changedAt] = [textContent, performance.now()];
    const caret = this.#position();
    return caret && this.element.isContentEditable ? textAround(this.element, caret) : undefined;
  }

  stamp(): unknown[] {
    const { node, offset } = this.#position() ?? {};
    return [this.element.textContent, node, offset];
  }

  takes(): boolean {
    return true;
  }

  layout(scale: Scale): Layout | undefined {
    const position = this.#position();
    const caret = position && caretBox(position);
    if (!caret) return undefined;
    const holder =
      position.node instanceof Element ? position.node : (position.node.parentElement as Element);
    const block = drawnWithin(holder).find(
      (each) => each === this.element || isBlock(getComputedStyle(each)),
    );
    const style = getComputedStyle(holder);
    return {
      caret,
      text: contentBoxes(this.element),
      column: innerBox(block as HTMLElement, scale, false),
      style,
      wraps: !/^(pre|nowrap)$/.test(style.whiteSpace),
    };
  }

  async insert(text: string): Promise<boolean> {
    const { element } = this;
    const old = element.textContent;
    this.#endUndoStep(performance.now() - this.#changedAt < JOINING_MS);
    // Some editors with a model of their own cancel this event and make the edit. The others watch their DOM.
    const cancelled = !announce(element, "insertText", text);
    // This is deprecated, but nothing else keeps the undo history.
    if (!cancelled) document.execCommand("insertText", false, text);
    // By then, one that watches has taken the edit or put its own text back.
    await Promise.resolve();
    for (let frames = cancelled ? RENDER_FRAMES : 0; frames > 0 && element.textContent === old; frames--)
      await new Promise(requestAnimationFrame);
    if (element.textContent === old) return false;
    this.#endUndoStep(true);
    return true;
  }

  /** For the browser's own history, any move of the selection does that. It also puts back a caret that an editor moved. */
  #endUndoStep(recent: boolean): void {
    const caret = this.#position();
    endEditorsUndoStep(this.element, recent);
    if (!caret?.node.isConnected) return;
    getSelection()?.setBaseAndExtent(this.element, 0, caret.node, caret.offset);
    getSelection()?.collapse(caret.node, caret.offset);
  }

  #position(): Position | undefined {
    const root = this.element.getRootNode();
    const selection = getSelection();
    if (!selection?.rangeCount) return undefined;
    const range =
      root instanceof ShadowRoot && selection.getComposedRanges
        ? selection.getComposedRanges({ shadowRoots: [root] })[0]
        : selection.getRangeAt(0);
    if (!range?.collapsed || !this.element.contains(range.endContainer)) return undefined;
    return { node: range.endContainer, offset: range.endOffset };
  }
}

function caretBox({ node, offset }: Position): Box | undefined {
  if (node instanceof Text) {
    const range = new Range();
    range.setStart(node, offset);
    return range.getClientRects()[0];
  }
  // Between two nodes a range has no box. The end of the one before has, and so has an empty line's <br>.
  const [previous, next] = [node.childNodes[offset - 1], node.childNodes[offset]];
  if (next instanceof HTMLBRElement) return next.getClientRects()[0];
  if (!previous) return undefined;
  return caretBox({
    node: previous,
    offset: previous instanceof Text ? previous.length : previous.childNodes.length,
  });
}

function contentBoxes(node: Node): Box[] {
  if (node instanceof Text) return textBoxes(node);
  if (node instanceof Element && node.matches(NOT_TEXT)) return [...node.getClientRects()];
  return [...node.childNodes].flatMap(contentBoxes);
}
