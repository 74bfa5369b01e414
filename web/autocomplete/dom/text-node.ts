/** Chromium ends a field's undo step whenever a node leaves the page, as the old text does if `textContent` is set. */
export function setText(element: Element, text: string): void {
  const node = (element.firstChild ?? element.appendChild(new Text())) as Text;
  if (node.data !== text) node.data = text;
}
