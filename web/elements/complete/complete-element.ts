import {
  css,
  html,
  LitElement,
  nothing,
  type PropertyDeclarations,
  type PropertyValues,
  type TemplateResult,
} from "lit";
import { modelOffer, type Table, tableOffer } from "../state/offers.ts";
import { SharedModel } from "../state/shared-model.ts";
import { toError } from "../state/store.ts";
import { baseStyles } from "../styles/base.ts";
import { errorNote, type View } from "../views/controls.ts";
import { modelBarStyles, offerControls } from "../views/model-bar.ts";
import { Watch } from "../watch.ts";
import { firstWord, fits, textBeforeCaret, type } from "./field.ts";
import { layOver, mirrorStyles, overhang } from "./mirror.ts";
import { Suggester } from "./suggester.ts";

/** A screen reader hears of a suggestion only when the typing pauses. */
const ANNOUNCE_AFTER_MS = 500;

/** `<nextword-complete for="id" model="...">` shows suggestions as ghost text in the page's own textarea. */
export class CompleteElement extends LitElement {
  static override properties: PropertyDeclarations = {
    for: {},
    model: {},
    modelBytes: { type: Number, attribute: "model-bytes" },
    table: {},
    autoload: { type: Boolean },
    shared: { attribute: false },
  };

  static override styles = [
    baseStyles,
    modelBarStyles,
    mirrorStyles,
    css`.row, .error { margin-block: 0.5em; }`,
  ];

  declare for?: string | null;
  declare model?: string | null;
  declare modelBytes?: number;
  declare table?: Table | string | null;
  declare autoload?: boolean;
  /** @internal The page's own model, in place of that from the attributes. */
  declare shared?: SharedModel;

  readonly #suggester = new Suggester();
  readonly #resizes = new ResizeObserver(() => this.#layOut());
  readonly #announced = new WeakSet<object>();
  #own?: SharedModel;
  #problem?: Error;
  /** The textarea, while it has the focus. */
  #field?: HTMLTextAreaElement;
  #composing = false;
  #listening?: AbortController;
  #speech?: ReturnType<typeof setTimeout>;

  constructor() {
    super();
    new Watch(this, () => [this.#source, this.#suggester]);
  }

  /** Listens at the root, so that the textarea may come later or be replaced. */
  override connectedCallback(): void {
    super.connectedCallback();
    this.#listening = new AbortController();
    const options = { capture: true, signal: this.#listening.signal };
    const root = this.getRootNode();
    const refresh = (): void => this.requestUpdate();
    for (const name of ["focusin", "focusout", "input"]) root.addEventListener(name, refresh, options);
    for (const name of ["compositionstart", "compositionend"])
      root.addEventListener(name, (event) => this.#compose(event), options);
    root.addEventListener("keydown", (event) => this.#key(event as KeyboardEvent), options);
    root.addEventListener("reset", () => setTimeout(refresh), options);
    root.addEventListener("scroll", () => this.#layOut(), options);
    document.addEventListener("selectionchange", refresh, options);
    addEventListener("resize", () => this.#layOut(), options);
    // The ghost's colours are copies of the field's.
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refresh, options);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#listening?.abort();
    this.#release();
    this.#follow();
  }

  protected override willUpdate(changed: PropertyValues): void {
    if (changed.has("model") || changed.has("table")) this.#release();
    const fresh = this.isConnected && !this.#source && !this.#problem;
    if (fresh) this.#acquire();
    if (this.autoload && (fresh || changed.has("autoload"))) void this.#own?.load();
    this.#follow();
  }

  protected override render(): TemplateResult {
    const offer = this.#own && !this.#own.model && !this.#own.isTable ? offerControls(this.#own) : undefined;
    return html`${offer && html`<div class="row">${offer}</div>`} ${errorNote(this.#error)} ${this.#ghost()}
      <p class="unseen" role="status"></p>`;
  }

  protected override updated(): void {
    this.#layOut();
    this.#speakSoon();
    const model = this.#source?.model;
    if (model)
      this.#emitOnce("load", model, { name: this.#source?.name, fingerprint: model.info.fingerprint });
    if (this.#error) this.#emitOnce("error", this.#error, { error: this.#error });
  }

  get #source(): SharedModel | undefined {
    return this.shared ?? this.#own;
  }

  get #error(): Error | undefined {
    return this.#problem ?? this.#own?.error ?? this.#suggester.error;
  }

  get #suggestion(): string {
    const { suggestion } = this.#suggester;
    return this.#field && fits(this.#field, suggestion) ? suggestion : "";
  }

  #ghost(): View {
    if (!this.#field || !this.#suggestion) return nothing;
    // The break keeps a half-typed word on its line when the whole word would not fit there.
    const text = html`${textBeforeCaret(this.#field)}<wbr /><span class="ghost" @pointerdown=${this.#tap}>${this.#suggestion}</span>`;
    return html`<div class="mirror" aria-hidden="true"><div>${text}</div></div>`;
  }

  #layOut(): void {
    const mirror = this.renderRoot.querySelector<HTMLElement>(".mirror");
    if (mirror && this.#field) layOver(this.#field, mirror);
  }

  #follow(): void {
    const { activeElement } = this.getRootNode() as Partial<DocumentOrShadowRoot>;
    const focused = activeElement instanceof HTMLTextAreaElement && activeElement.id === this.for;
    const field = focused ? activeElement : undefined;
    if (field !== this.#field) {
      this.#field = field;
      this.#composing = false;
      this.#resizes.disconnect();
      if (field) this.#resizes.observe(field);
    }
    this.#suggester.follow(
      this.#source?.model,
      field && !this.#composing ? textBeforeCaret(field) : undefined,
    );
  }

  #compose(event: Event): void {
    this.#composing = event.type === "compositionstart";
    this.requestUpdate();
  }

  #key(event: KeyboardEvent): void {
    // A script may have changed the text since the last event.
    this.#follow();
    const { key, shiftKey, ctrlKey, altKey, metaKey, isComposing } = event;
    if (!this.#suggestion || isComposing || shiftKey || metaKey) return;
    const byWord = ctrlKey || altKey;
    if (key === "Tab" && !byWord) this.#accept(this.#suggestion);
    else if (key === "ArrowRight" && byWord) this.#accept(firstWord(this.#suggestion));
    else if (key === "Escape") this.#suggester.dismiss();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #tap(event: PointerEvent): void {
    event.preventDefault();
    this.#accept(this.#suggestion);
  }

  #accept(text: string): void {
    if (!this.#field) return;
    const ghost = this.renderRoot.querySelector(".ghost");
    const hidden = ghost ? overhang(this.#field, ghost) : 0;
    type(this.#field, text);
    // Browsers scroll to the caret only after a real key.
    this.#field.scrollTop += hidden;
    this.#emit("accept", { text });
  }

  #speakSoon(): void {
    const status = this.renderRoot.querySelector("[role=status]") as HTMLElement;
    const message =
      this.#suggestion && `Suggestion: ${this.#suggestion.trim()}. Tab accepts, Escape dismisses.`;
    if (status.textContent === message) return;
    clearTimeout(this.#speech);
    status.textContent = "";
    this.#speech = setTimeout(() => status.replaceChildren(this.#suggestion && message), ANNOUNCE_AFTER_MS);
  }

  #emit(name: string, detail: unknown): void {
    this.dispatchEvent(new CustomEvent(`nextword-${name}`, { detail, bubbles: true, composed: true }));
  }

  #emitOnce(name: string, subject: object, detail: unknown): void {
    if (this.#announced.has(subject)) return;
    this.#announced.add(subject);
    this.#emit(name, detail);
  }

  #acquire(): void {
    try {
      if (!this.model && !this.table) throw new TypeError("<nextword-complete> needs a model or a table.");
      const offer = this.model
        ? { ...modelOffer(this.model), bytes: this.modelBytes }
        : tableOffer(this.table);
      this.#own = SharedModel.acquire(offer);
      void loadIfFree(this.#own);
    } catch (thrown) {
      this.#problem = toError(thrown);
    }
  }

  #release(): void {
    this.#own?.release();
    this.#own = this.#problem = undefined;
  }
}

/** Loads a model that needs no download. */
export async function loadIfFree(shared: SharedModel): Promise<void> {
  if (!shared.isTable && !shared.model) await shared.measure();
  if (shared.isTable || shared.cached) await shared.load();
}
