import { type Box, textBoxes } from "../dom/box.ts";
import { setText } from "../dom/text-node.ts";

/** Gives an empty last line its height. */
const ZERO_WIDTH_SPACE = "\u200b";

/** A field's text, with a block for each paragraph, so that a key has only its own laid out again. Its nodes
 * are edited in place: see `setText`. */
export class TextCopy {
  readonly element = document.createElement("div");
  /** An empty span, between the two texts of its block. Any block that the caret has visited keeps its own, hidden. */
  #caret?: HTMLElement;
  #paragraphs: string[] = [];
  #written: unknown[] = [];

  /** `breaks` is whether a line feed starts a line. */
  write(text: string, caret: number, breaks: boolean): void {
    if ([text, caret, breaks].every((value, i) => value === this.#written[i])) return;
    this.#written = [text, caret, breaks];
    const padded = text + ZERO_WIDTH_SPACE;
    const paragraphs = (breaks && padded.match(/[^\n]*\n|[^\n]+/g)) || [padded];
    this.#takeCaretOut();
    this.#replaceChanged(paragraphs);
    let [index, offset] = [0, caret];
    while (offset >= paragraphs[index].length) offset -= paragraphs[index++].length;
    const [block, paragraph] = [this.element.children[index], paragraphs[index]];
    if (!block.firstElementChild) block.append(document.createElement("span"), "");
    this.#caret = block.firstElementChild as HTMLElement;
    this.#caret.hidden = false;
    setText(block, paragraph.slice(0, offset));
    (block.lastChild as Text).data = paragraph.slice(offset);
  }

  #takeCaretOut(): void {
    if (!this.#caret) return;
    const [before, after] = [this.#caret.previousSibling, this.#caret.nextSibling] as Text[];
    before.appendData(after.data);
    after.data = "";
    this.#caret.hidden = true;
  }

  get caretBox(): Box {
    return (this.#caret as Element).getBoundingClientRect();
  }

  /** The lines of the caret's paragraph, and of those around it for as far as they are `wanted`. */
  linesNearCaret(wanted: (paragraph: Box) => boolean): Box[] {
    const blocks = [this.#caret?.parentElement as Element];
    for (const step of ["previousElementSibling", "nextElementSibling"] as const) {
      for (let block = blocks[0][step]; block && wanted(block.getBoundingClientRect()); block = block[step])
        blocks.push(block);
    }
    const nodes = blocks.flatMap((block) => [...block.childNodes]);
    return nodes.flatMap((node) => (node instanceof Text ? textBoxes(node) : []));
  }

  #replaceChanged(paragraphs: string[]): void {
    const old = this.#paragraphs;
    const shared = Math.min(old.length, paragraphs.length);
    let [start, end] = [0, 0];
    while (start < shared && old[start] === paragraphs[start]) start++;
    while (start + end < shared && old.at(-1 - end) === paragraphs.at(-1 - end)) end++;
    for (; start + end < shared; start++) setText(this.element.children[start], paragraphs[start]);
    const surplus = new Range();
    surplus.setStart(this.element, start);
    surplus.setEnd(this.element, old.length - end);
    surplus.deleteContents();
    const blocks = new DocumentFragment();
    for (const paragraph of paragraphs.slice(start, paragraphs.length - end))
      blocks.appendChild(document.createElement("div")).append(paragraph);
    surplus.insertNode(blocks);
    this.#paragraphs = paragraphs;
  }
}
