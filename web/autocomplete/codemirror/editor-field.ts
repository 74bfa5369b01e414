import type { EditorView } from "@codemirror/view";
import { type Box, wordBoxes } from "../dom/box.ts";
import { RichField } from "../fields/rich-field.ts";
import type { Caret } from "../index.ts";
import { GHOST_CLASS, ghostText, setGhost } from "./ghost.ts";

/** CodeMirror is measured like any `contenteditable` element, but read and written through its state. */
export class EditorField extends RichField {
  readonly #view: EditorView;

  constructor(view: EditorView) {
    super(view.contentDOM);
    this.#view = view;
  }

  override read(): Required<Caret> | undefined {
    const { doc, selection, readOnly } = this.#view.state;
    const { head, empty } = selection.main;
    if (readOnly || !this.element.isContentEditable || !empty || selection.ranges.length > 1)
      return undefined;
    return { before: doc.sliceString(0, head), after: doc.sliceString(head) };
  }

  override stamp(): unknown[] {
    const { state } = this.#view;
    return [state.doc, state.selection, state.readOnly, state.field(ghostText, false)];
  }

  override async insert(text: string): Promise<boolean> {
    const view = this.#view;
    const { doc } = view.state;
    view.dispatch(view.state.replaceSelection(text), { userEvent: "input.complete", scrollIntoView: true });
    if (view.state.doc === doc) return false;
    // The history joins no typing to an edit after which the selection was set.
    view.dispatch({ selection: view.state.selection });
    return true;
  }

  draw(text: string): Box[] {
    const view = this.#view;
    // The field is gone once the extension has been taken out.
    if ((view.state.field(ghostText, false) ?? text) !== text) view.dispatch({ effects: setGhost.of(text) });
    const drawn = text && this.element.querySelector(`.${GHOST_CLASS}`)?.firstChild;
    return drawn instanceof Text ? [...wordBoxes(drawn), ...this.#endOfLine()] : [];
  }

  /** A suggestion would hide the rest of its line by pushing that out of sight. */
  #endOfLine(): Box[] {
    const { doc, selection } = this.#view.state;
    const { from, text } = doc.lineAt(selection.main.head);
    const last = from + text.trimEnd().length - 1;
    const box = last >= selection.main.head && this.#view.coordsForChar(last);
    return box ? [box] : [];
  }
}
