import { type Box, boxAt, contains, grown } from "../dom/box.ts";

/** A finger that moves further is scrolling. */
const TAP_SLOP = 10;
/** A finger is less exact than a line is tall. */
const REACH = 6;

/**
 * Calls `onTap` when a finger or a pen taps one of the boxes. They take no events themselves, so a scroll that
 * starts on one scrolls the field.
 */
export function listenForTaps(
  field: Element,
  boxes: () => Box[],
  onTap: () => void,
  signal: AbortSignal,
): void {
  let down: PointerEvent | undefined;
  let tapped = false;
  const listen = (name: string, listener: (event: PointerEvent) => void): void =>
    field.addEventListener(name, listener as EventListener, { capture: true, signal });
  const hits = ({ clientX: x, clientY: y }: PointerEvent): boolean =>
    boxes().some((box) => contains(grown(box, REACH, REACH), boxAt({ x, y }, 0, 0)));
  const strays = ({ clientX, clientY }: PointerEvent, from: PointerEvent): boolean =>
    Math.hypot(clientX - from.clientX, clientY - from.clientY) > TAP_SLOP;

  listen("pointerdown", (event) => {
    tapped = false;
    down = event.pointerType !== "mouse" && !down && hits(event) ? event : undefined;
  });
  listen("pointermove", (event) => {
    if (down && strays(event, down)) down = undefined;
  });
  for (const name of ["pointercancel", "contextmenu"]) {
    listen(name, () => {
      down = undefined;
    });
  }
  listen("pointerup", (event) => {
    tapped = down !== undefined && !strays(event, down) && hits(event);
    down = undefined;
    if (tapped) onTap();
  });
  // The tap would go on to put the caret among the new words.
  for (const name of ["touchend", "mousedown"]) {
    listen(name, (event) => tapped && event.cancelable && event.preventDefault());
  }
}
