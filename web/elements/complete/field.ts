/** Reading and writing a page's own textarea without disturbing it. */

/** The text to complete. There is none while text is selected or goes on after the caret on its line. */
export function textBeforeCaret(field: HTMLTextAreaElement): string | undefined {
  const { value, selectionStart, selectionEnd } = field;
  if (field.readOnly || selectionStart !== selectionEnd) return undefined;
  return (value[selectionEnd] ?? "\n") === "\n" ? value.slice(0, selectionEnd) : undefined;
}

export function fits(field: HTMLTextAreaElement, text: string): boolean {
  return field.maxLength < 0 || field.value.length + text.length <= field.maxLength;
}

/** With the spaces and punctuation before it. */
export function firstWord(text: string): string {
  return /^[^\p{L}\p{N}]*[\p{L}\p{N}\p{M}'’]+/u.exec(text)?.[0] ?? text;
}

/** Inserts as typing does, so that undo works and frameworks see an ordinary input event. */
export function type(field: HTMLTextAreaElement, text: string): void {
  // Moving the selection ends the current undo step, so that undo takes back the suggestion alone.
  const caret = field.selectionEnd;
  field.setSelectionRange(caret - 1, caret);
  field.setSelectionRange(caret, caret);
  // This is deprecated, but nothing else keeps the undo history.
  if (document.execCommand("insertText", false, text)) return;
  field.setRangeText(text, caret, caret, "end");
  field.dispatchEvent(
    new InputEvent("input", { bubbles: true, composed: true, inputType: "insertText", data: text }),
  );
}
