import { findBackdrop } from "../../shared/backdrop.ts";
import { type Box, boxAt } from "../dom/box.ts";
import { drawnWithin, showsIn, TOP_LAYER, viewport } from "../dom/screen.ts";
import { setText } from "../dom/text-node.ts";
import type { Field } from "../fields/field.ts";
import type { Caret } from "../index.ts";
import { findSpace } from "./free-space.ts";
import { placeInline } from "./inline.ts";
import { OVERLAY_STYLES } from "./overlay-styles.ts";
import { type Scene, showsInField, survey } from "./scene.ts";

function part(tag: string, className: string, ...children: Node[]): HTMLElement {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/**
 * Draws a suggestion in the top layer, which no z-index, clip or transform of the page reaches. It goes inline
 * if it fits there, else in a bubble, and else nowhere.
 */
export class Overlay {
  /** Where a suggestion shows among the user's text. */
  inlineBoxes: Box[] = [];
  /** Whether the user can see one, there or in the bubble. */
  showing = false;

  readonly #home: ParentNode;
  readonly #host = part("div", "nextword-overlay");
  readonly #inlineGhost = part("span", "");
  readonly #bubbleGhost = part("span", "");
  readonly #start = part("span", "start");
  readonly #line = part("div", "line", this.#start, this.#inlineGhost);
  readonly #inline = part("div", "inline", this.#line);
  readonly #typed = part("span", "typed");
  readonly #bubble = part("div", "bubble", this.#typed, this.#bubbleGhost);
  readonly #hint = part("div", "keys");
  readonly #scratch = part("div", "scratch");
  readonly #layer = part("div", "layer", this.#scratch, this.#inline, this.#bubble, this.#hint);
  readonly #status = part("div", "status");
  /** What an editor had no room to draw. Each try changes its DOM, which would bring on the next. */
  #failedAttempt = "";
  /** The colour of the field's text when the scheme was chosen. */
  #suitedTo = "";

  /** `onPick` hears of a click on the bubble, and of a screen reader's on either form. */
  constructor(home: ParentNode, onPick: () => void) {
    this.#home = home;
    const styles = new CSSStyleSheet();
    styles.replaceSync(OVERLAY_STYLES);
    const root = this.#host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [styles];
    root.append(this.#layer, this.#status);
    this.#layer.setAttribute("popover", "manual");
    this.#status.setAttribute("role", "status");
    this.#hint.setAttribute("aria-hidden", "true");
    this.#bubble.dir = "auto";
    for (const button of [this.#inline, this.#bubble]) {
      button.setAttribute("role", "button");
      // The field keeps the focus, and a phone its keyboard.
      button.addEventListener("mousedown", (event) => event.preventDefault());
      button.addEventListener("click", onPick);
    }
    this.hide();
  }

  /** Rises above all that is open now. Outside a field's own dialog it would be inert, so it moves in. */
  open(field: Element): void {
    const outermost = drawnWithin(field).at(-1) as Element;
    // Lit clears whatever follows its own content.
    this.#home.prepend(this.#host);
    if (outermost.matches(TOP_LAYER) && outermost !== field && !drawnWithin(this.#host).includes(outermost))
      outermost.append(this.#host);
    if (this.#host.isConnected) this.#layer.showPopover();
  }

  close(): void {
    this.hide();
    this.say("");
    this.#scratch.replaceChildren();
    this.#suitedTo = "";
    this.#host.remove();
  }

  show(field: Field, caret: Required<Caret>, suggestion: string, hint: string): void {
    this.#bubble.classList.remove("placed");
    this.#suitScheme(field.element);
    let scene = this.#survey(field);
    for (const button of [this.#inline, this.#bubble])
      button.setAttribute("aria-label", `Accept suggestion: ${suggestion.trim()}`);

    const inline = scene && this.#showInline(field, caret, suggestion, scene);
    this.#inline.hidden = !inline || field.draw !== undefined;
    // An editor that draws has moved its text.
    if (field.draw) scene &&= this.#survey(field);
    const bubble = scene && !inline ? this.#showBubble(caret, suggestion, scene) : undefined;
    this.#bubble.hidden = !bubble;
    if (!scene || !(inline || bubble)) {
      this.hide(field);
      return;
    }

    this.inlineBoxes = inline ?? [];
    this.showing = true;
    this.#showHint(hint, { ...scene, text: [...scene.text, ...(inline ?? [bubble as Box])] });
    this.#bubble.classList.add("placed");
  }

  hide(field?: Field): void {
    field?.draw?.("");
    this.#writeGhost();
    this.#inline.hidden = this.#bubble.hidden = this.#hint.hidden = true;
    this.inlineBoxes = [];
    this.showing = false;
  }

  /** To screen readers. */
  say(message: string): void {
    setText(this.#status, message);
  }

  /** An unseen element, in the viewport's pixels. */
  get scratch(): HTMLElement {
    // Zoom is the one thing that the top layer inherits from the page.
    const { style, currentCSSZoom = 1 } = this.#layer;
    if (Math.abs(currentCSSZoom - 1) > 1e-4) style.zoom = String(Number(style.zoom || 1) / currentCSSZoom);
    return this.#scratch;
  }

  /** Many dark pages declare no `color-scheme`, and would get a white bubble. */
  #suitScheme(field: Element): void {
    const { color } = getComputedStyle(field);
    if (color !== this.#suitedTo) this.#layer.style.colorScheme = findBackdrop(field, this.#status).scheme;
    this.#suitedTo = color;
  }

  #survey(field: Field): Scene | undefined {
    const rendered = this.#layer.getClientRects().length > 0;
    return rendered ? survey(field, this.scratch) : undefined;
  }

  /** Each form has a span of its own, since moving one between them would end the field's undo step. */
  #writeGhost(chosen?: HTMLElement, suggestion = ""): void {
    for (const span of [this.#inlineGhost, this.#bubbleGhost]) {
      span.classList.toggle("ghost", span === chosen);
      setText(span, span === chosen ? suggestion : "");
    }
  }

  #showInline(field: Field, caret: Required<Caret>, suggestion: string, scene: Scene): Box[] | undefined {
    if (field.draw) {
      this.#writeGhost();
      const attempt = JSON.stringify([suggestion, scene.frame, scene.anchor]);
      if (attempt === this.#failedAttempt) return undefined;
      const boxes = field.draw(suggestion);
      // The editor may have grown.
      if (showsInField(boxes, this.#survey(field) ?? scene)) return boxes;
      field.draw("");
      this.#failedAttempt = attempt;
      return undefined;
    }
    if (/^.*\S/.test(caret.after)) return undefined;
    this.#inline.hidden = false;
    this.#writeGhost(this.#inlineGhost, suggestion);
    const parts = { holder: this.#inline, line: this.#line, start: this.#start, ghost: this.#inlineGhost };
    return placeInline(parts, scene, /\s/.test(caret.before.slice(-1)));
  }

  #showBubble({ before }: Caret, suggestion: string, scene: Scene): Box | undefined {
    const bubble = this.#bubble;
    // The rest of a word is hard to read without its start.
    setText(this.#typed, /^\s/.test(suggestion) ? "" : (/\S*$/.exec(before.slice(-24))?.[0] ?? ""));
    this.#writeGhost(this.#bubbleGhost, suggestion);
    const box = this.#place(bubble, scene.anchor, scene);
    // Something may have entered the top layer since, and lie above it.
    bubble.classList.add("placed");
    const seen = box && showsIn({ ...box, left: box.left + 6, right: box.right - 6 }, bubble);
    bubble.classList.remove("placed");
    return seen ? box : undefined;
  }

  #showHint(hint: string, scene: Scene): void {
    const { frame } = scene;
    setText(this.#hint, hint);
    this.#hint.hidden =
      !hint || !this.#place(this.#hint, boxAt({ x: frame.right, y: frame.bottom + 4 }, 0, 0), scene);
  }

  #place(element: HTMLElement, anchor: Box, scene: Scene): Box | undefined {
    const screen = viewport();
    element.hidden = false;
    Object.assign(element.style, { left: "0", top: "0", maxWidth: `${screen.right - screen.left - 8}px` });
    const origin = element.getBoundingClientRect();
    const box = findSpace(origin, anchor, scene);
    if (box)
      Object.assign(element.style, { left: `${box.left - origin.left}px`, top: `${box.top - origin.top}px` });
    return box;
  }
}
