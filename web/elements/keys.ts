const MOVES = /^(Arrow(Left|Right|Up|Down)|Home|End|Page(Up|Down))$/;
/** With Ctrl or Cmd, these edit text. */
const EDITS = /^([acvxyz]|Backspace|Delete)$/i;
/** A dialog around the element needs these. */
const FOR_THE_PAGE = /^(Escape|Tab|F\d+)$/;

function isUsedBy(control: Element, event: KeyboardEvent): boolean {
  const { key, ctrlKey, metaKey, altKey } = event;
  if (control.matches("[type=range], [type=radio], [role=option], [role=tab]")) return MOVES.test(key);
  if (control.matches("button, summary, [type=checkbox]")) return key === " " || key === "Enter";
  if (!control.matches("textarea, input, select")) return false;
  // Windows reports AltGr, which types characters, as Ctrl with Alt.
  const isCommand = metaKey || (ctrlKey && !altKey);
  return isCommand ? MOVES.test(key) || EDITS.test(key) : !FOR_THE_PAGE.test(key);
}

/**
 * A page's shortcuts leave a key alone when its target is a field. But the page sees only our element as the
 * target, never the field inside it. So the keys that our controls use must not get that far.
 */
export function keepKeysInside(root: Node): void {
  for (const type of ["keydown", "keypress", "keyup"]) {
    root.addEventListener(type, (event) => {
      const control = event.target as Element;
      // What the page has put in a slot is its own.
      const isOurs = control.getRootNode() === root;
      if (isOurs && (event.defaultPrevented || isUsedBy(control, event as KeyboardEvent)))
        event.stopPropagation();
    });
  }
}

/** Arrow keys move through a list or a grid, and what gets the focus is selected. */
export function roam(event: KeyboardEvent, columns = 0): void {
  const group = event.currentTarget as Element;
  const cells = [...group.querySelectorAll<HTMLElement>("[tabindex]")];
  const from = cells.indexOf(event.target as HTMLElement);
  const onwards = group.matches(":dir(rtl)") ? -1 : 1;
  const steps: Record<string, number> = {
    ArrowLeft: -onwards,
    ArrowRight: onwards,
    Home: -from,
    End: cells.length - 1 - from,
    Enter: 0,
    " ": 0,
    ...(columns > 0 && { ArrowUp: -columns, ArrowDown: columns }),
  };
  if (!(event.key in steps) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const to = cells[from + steps[event.key]];
  to?.focus();
  to?.click();
}
