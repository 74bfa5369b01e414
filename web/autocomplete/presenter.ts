import { Overlay } from "./display/overlay.ts";
import { listenForTaps } from "./display/taps.ts";
import { Watcher } from "./display/watcher.ts";
import { hasFocus, innerBox, scaleOf, viewport } from "./dom/screen.ts";
import type { Field } from "./fields/field.ts";
import { isSecret, showsOwnList } from "./fields/target.ts";
import { Autocomplete, type AutocompleteOptions, type Caret } from "./index.ts";
import { startsOf } from "./words.ts";

/** The hint shows, and a screen reader hears of a suggestion, only when the typing pauses. */
const PAUSE_MS = 500;

export interface PresenterEvents {
  onAccept(text: string): void;
  /** The controller's `error` has changed. */
  onError(error: Error | undefined): void;
}

/** Joins the controller to the field that has the focus. It lets a key accept only what the overlay shows. */
export class Presenter {
  /** The words about keys that show beside the field, in place of the usual ones. "" shows none. */
  hint?: string | null;

  readonly #controller = new Autocomplete({ onChange: () => this.#changed() });
  readonly #watcher = new Watcher(
    () => this.#takeStamp(),
    () => this.#redraw(),
  );
  readonly #overlay: Overlay;
  readonly #events: PresenterEvents;
  #field?: Field;
  #listening?: AbortController;
  #caret?: Required<Caret>;
  #composing = false;
  #error?: Error;
  #offeredAt = 0;
  /** Someone who presses Tab again and again may be trying to leave. */
  #afterTab = false;
  /** The last key was an Escape that dismissed a suggestion. */
  #afterEscape = false;
  /** Whether a key has gone down in this field. If Tab comes up or repeats before that, it has brought the focus. */
  #pressed = false;
  /** Where Tab has put the caret. The next Tab is to move on, so nothing is offered until the user does something. */
  #passing?: Required<Caret>;
  /** What screen readers are told until there is a suggestion to tell of. */
  #news = "";

  constructor(home: ParentNode, events: PresenterEvents) {
    this.#overlay = new Overlay(home, () => this.#pick());
    this.#events = events;
  }

  get field(): Field | undefined {
    return this.#field;
  }

  configure(options: Omit<AutocompleteOptions, "onChange">): void {
    this.#controller.configure(options);
  }

  /** Call it with the field that takes the focus, and with none when it leaves. */
  attach(field?: Field): void {
    this.#listening?.abort();
    this.#field?.draw?.("");
    this.#overlay.close();
    this.#field = undefined;
    this.#composing = this.#afterTab = this.#afterEscape = this.#pressed = false;
    this.#passing = undefined;
    this.#news = "";
    this.#controller.update();
    if (!field) return;
    this.#field = field;
    this.#listening = new AbortController();
    this.#listen(field.element, this.#listening.signal);
    this.#overlay.open(field.element);
    this.refresh();
  }

  /** Call it when the text or the caret may have changed. */
  refresh(): void {
    this.#read();
    // A suggestion first shows in a frame, so that no key can accept it before it is painted.
    this.#watcher.wake();
  }

  #listen(element: HTMLElement, signal: AbortSignal): void {
    const options = { capture: true, signal };
    const refresh = (): void => this.refresh();
    const compose = ({ type }: Event): void => {
      this.#composing = type === "compositionstart";
      this.refresh();
    };
    // On the window, keys come before a dialog's Escape and a focus trap's Tab.
    addEventListener("keydown", (event) => this.#press(event), options);
    addEventListener("keyup", (event) => this.#noteArrival(event), options);
    element.addEventListener("keydown", (event) => this.#letLeave(event), options);
    document.addEventListener("selectionchange", refresh, options);
    for (const name of ["input", "selectionchange"]) element.addEventListener(name, refresh, options);
    // An editor that has an EditContext, as CodeMirror does on Android, composes there.
    for (const target of [element, (element as { editContext?: EventTarget }).editContext]) {
      for (const name of ["compositionstart", "compositionend"])
        target?.addEventListener(name, compose, options);
    }
    // These can come in the middle of an editor's own update, so they wait for the frame.
    const wake = (): void => this.#watcher.wake();
    for (const name of ["focus", "blur", "scroll"]) element.addEventListener(name, wake, options);
    for (const name of ["scroll", "resize"]) addEventListener(name, wake, options);
    const pick = (): void => this.#pick();
    listenForTaps(element, () => this.#overlay.inlineBoxes, pick, signal);
  }

  #read(): void {
    const field = this.#field;
    const open = field && hasFocus(field.element) && !isSecret(field.element) && !this.#composing;
    const caret = open && !showsOwnList(field.element) ? field.read() : undefined;
    const passing = this.#passing;
    if (caret && (caret.before !== passing?.before || caret.after !== passing.after))
      this.#passing = undefined;
    this.#caret = this.#passing ? undefined : caret;
    this.#controller.update(this.#caret);
  }

  #changed(): void {
    const { suggestion, error } = this.#controller;
    this.#offeredAt = performance.now();
    if (!suggestion) this.#place();
    this.#watcher.wake();
    if (error === this.#error) return;
    this.#error = error;
    this.#events.onError(error);
  }

  /** Says whether there is a suggestion to keep watch over. */
  #redraw(): boolean {
    this.#read();
    this.#place();
    return this.#controller.suggestion !== "";
  }

  #takeStamp(): unknown[] {
    if (!this.#field) return [];
    const { element } = this.#field;
    const { x, y, width, height } = element.getBoundingClientRect();
    const { color, font } = getComputedStyle(element);
    const place = [x, y, width, height, element.scrollLeft, element.scrollTop, ...Object.values(viewport())];
    return [color, font, ...place, ...this.#field.stamp()];
  }

  #place(): void {
    const suggestion = this.#fitting(this.#controller.suggestion);
    const paused = performance.now() - this.#offeredAt >= PAUSE_MS;
    const touch = matchMedia("(pointer: coarse)").matches;
    if (suggestion && this.#caret && this.#field) {
      const hint =
        this.hint ?? (touch ? "Tap the suggestion to accept it" : "Tab accepts · Esc, then Tab leaves");
      this.#overlay.show(this.#field, this.#caret, suggestion, paused || this.#afterTab ? hint : "");
    } else {
      this.#overlay.hide(this.#field);
    }
    const how = touch ? "Tap it to accept." : "Tab accepts, Escape dismisses.";
    const tells = paused && this.#overlay.showing;
    if (tells) this.#news = "";
    this.#overlay.say(tells ? `Suggestion: ${suggestion.trim()}. ${how}` : this.#news);
  }

  /** As many words as the field has room for. */
  #fitting(text: string): string {
    const takes = (part: string): boolean => Boolean(this.#field?.takes(part));
    return takes(text) ? text : (startsOf(text).findLast(takes) ?? "");
  }

  /** Whether the suggestion was on the screen, and is still right and in sight after all that scripts did since. */
  #isSeen(): boolean {
    this.#read();
    if (this.#overlay.showing) this.#place();
    return this.#overlay.showing;
  }

  #press(event: KeyboardEvent): void {
    if (event.repeat) this.#noteArrival(event);
    this.#pressed = true;
    if (event.key !== "Tab" && event.key !== "Shift") this.#afterEscape = false;
    // Autofill sends this event without a key.
    if (!/^(Tab|Escape|Arrow)/.test(event.key ?? "")) {
      this.#afterTab = false;
      return;
    }
    const text = this.#controller.press(event, this.#isSeen());
    if (text === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    this.#afterTab = event.key === "Tab";
    this.#afterEscape = event.key === "Escape";
    if (text) void this.#insert(text);
  }

  #noteArrival({ key }: KeyboardEvent): void {
    if (key !== "Tab" || this.#pressed) return;
    this.#read();
    if (this.#caret?.before.trim()) this.#passing = this.#caret;
    this.refresh();
  }

  /** An editor may have a use of its own for Tab, and has not seen the Escape. If it sees no Tab, the focus moves. */
  #letLeave(event: KeyboardEvent): void {
    const editor = !(this.#field?.element instanceof HTMLInputElement);
    if (editor && this.#afterEscape && event.key === "Tab") event.stopImmediatePropagation();
  }

  #pick(): void {
    if (this.#isSeen()) void this.#insert(this.#controller.accept());
  }

  async #insert(accepted: string): Promise<void> {
    const text = this.#fitting(accepted);
    const inserted = await this.#field?.insert(text);
    this.#news = inserted ? `Inserted: ${text.trim()}` : "";
    if (!inserted) return this.#controller.dismiss();
    this.#revealCaret();
    this.refresh();
    this.#events.onAccept(text);
  }

  /** Browsers scroll a field to its caret only after a real key. */
  #revealCaret(): void {
    const field = this.#field;
    const scale = field && scaleOf(field.element);
    const caret = scale && field.layout(scale, this.#overlay.scratch)?.caret;
    if (!caret) return;
    const { left, right, bottom } = innerBox(field.element, scale, false);
    const across = Math.max(caret.right + 1 - right, 0) + Math.min(caret.left - left, 0);
    field.element.scrollLeft += across / scale.x / scale.zoom;
    field.element.scrollTop += Math.max(caret.bottom - bottom, 0) / scale.y / scale.zoom;
  }
}
