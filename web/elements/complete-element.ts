import { css, html, LitElement, nothing, type PropertyDeclarations, type PropertyValues } from "lit";
import { focusedIn } from "../autocomplete/dom/screen.ts";
import { canComplete, fieldFor } from "../autocomplete/fields/target.ts";
import { TargetSearch } from "../autocomplete/fields/target-search.ts";
import { Presenter } from "../autocomplete/presenter.ts";
import { Frame, frameStyles } from "./host/frame.ts";
import { type ModelValue, modelOffer, type Table, tableOffer } from "./state/offers.ts";
import { SharedModel } from "./state/shared-model.ts";
import { toError } from "./state/store.ts";
import { errorNote, type View } from "./views/controls.ts";
import { modelBarStyles, offerControls } from "./views/model-bar.ts";
import { Watch } from "./watch.ts";

/** Those that are in a page, so that fields which share a model can share its button. */
const connected = new Set<CompleteElement>();

/**
 * `<nextword-complete for="id" model="...">` shows suggestions in one of the page's own fields: see
 * docs/autocomplete.md. Fields that share a model share one button to load it, and a dialog has its own.
 *
 * Its events are `nextword-load` with `{ name, fingerprint }`, `nextword-accept` with `{ text }`, and
 * `nextword-error` with `{ error }`. For a field in a dialog, put the element or its CSS properties in the dialog
 * too.
 *
 * - Nothing is suggested over a selection, while the field has a list of its own open, or while an input method
 *   composes. Some Android keyboards compose every word, and so get suggestions only between words.
 * - It never reads a password (even one that is shown), masked text, or a field whose `autocomplete` names a
 *   password, a one-time code, or a card's number or code.
 * - A suggestion is shortened to the words that fit `maxlength`. A page that cancels `beforeinput` refuses it.
 * - Quill and bare ProseMirror cannot end an undo step from outside. They are made to undo and redo the last one,
 *   and their change listeners hear of both.
 * - A field that is rotated, filtered or set vertically gets only the bubble.
 */
export class CompleteElement extends LitElement {
  static override properties: PropertyDeclarations = {
    for: {},
    context: {},
    corpus: { attribute: false },
    code: { type: Boolean },
    hint: {},
    model: {},
    modelBytes: { type: Number, attribute: "model-bytes" },
    table: {},
    autoload: { type: Boolean },
    shared: { attribute: false },
  };

  static override styles = [
    frameStyles,
    modelBarStyles,
    // Unlike a figure, it asks for no more width than its button needs.
    css`
      .frame::after { display: none; }
      .content { container-type: normal; gap: 0.5em; margin-block: 0.5em; }
    `,
  ];

  /**
   * The id of the field, in the element's own document or shadow root. It may name an editor's container, or a
   * component whose open shadow root holds the field. An `<input>` must be of type text, search, url or tel, since
   * browsers hide the caret of the others, so for an address use `inputmode="email"`.
   *
   * The field may be rendered late or replaced, and no model is fetched until it is there. If it is missing half a
   * second after the page is parsed, `nextword-error` and the console say why, and the element goes on looking.
   */
  declare for?: string | null;
  /**
   * Text that the model sees before the field's own, such as the mail being answered. It is read when the field
   * gets the focus. Of one that is too long, the model sees the start and the end.
   */
  declare context?: string | null;
  /** Texts by the same writer, whose words and phrases are offered again. Set a new array to change them. */
  declare corpus?: readonly string[] | null;
  /** The field holds source code. */
  declare code?: boolean;
  /** The words about keys that show beside the field. "" shows none. */
  declare hint?: string | null;
  /**
   * As for the other elements, like the next three. A page that also chats can pass the model that it has loaded.
   */
  declare model?: ModelValue | null;
  declare modelBytes?: number;
  declare table?: Table | string | null;
  declare autoload?: boolean;
  /** @internal The page's own model, in place of that from the attributes. */
  declare shared?: SharedModel;

  readonly #frame = new Frame(this);
  readonly #announced = new WeakSet<object>();
  /** With nothing to show, the element has no box, and so takes no row or gap in a grid. */
  readonly #noBox = new CSSStyleSheet();
  readonly #search = new TargetSearch(() => this.requestUpdate());
  #presenter?: Presenter;
  #own?: SharedModel;
  #modelProblem?: Error;
  #failure?: Error;
  #listening?: AbortController;

  constructor() {
    super();
    new Watch(this, () => [this.#source]);
  }

  protected override createRenderRoot(): ShadowRoot {
    const root = super.createRenderRoot() as ShadowRoot;
    this.#noBox.replaceSync(":host(:not([hidden])) { display: contents; }");
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, this.#noBox];
    this.#presenter = new Presenter(root, {
      onAccept: (text) => this.#emit("accept", { text }),
      onError: (error) => {
        this.#failure = error;
        if (error) void this.#source?.checkRunning();
        this.requestUpdate();
      },
    });
    return root;
  }

  /** Listens at the root, so that the field may come later or be replaced. */
  override connectedCallback(): void {
    super.connectedCallback();
    connected.add(this);
    this.#listening = new AbortController();
    const options = { capture: true, signal: this.#listening.signal };
    // A move of the focus within a component does not get out of its shadow root, but typing does.
    for (const name of ["focusin", "focusout", "input"])
      this.getRootNode().addEventListener(name, () => this.requestUpdate(), options);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    connected.delete(this);
    this.#listening?.abort();
    this.#search.end();
    this.#presenter?.attach();
    this.#release();
  }

  protected override willUpdate(changed: PropertyValues): void {
    if (changed.has("model") || changed.has("table")) this.#release();
    if (changed.has("for")) this.#search.end();
    if (!this.isConnected) return;
    // No model is touched until there is a field to complete.
    const fresh = this.#search.finds(this.#root, this.for) && !this.#source && !this.#modelProblem;
    if (fresh) this.#acquire();
    if (this.autoload && (fresh || changed.has("autoload"))) void this.#own?.load();
  }

  protected override render(): View {
    const own = this.#own;
    const wanted = own && !own.lent && (own.stopped || (!own.model && !own.isTable)) && this.#leads;
    const offer = wanted ? offerControls(own, "suggestions") : undefined;
    // A field that is missing may be one that the page shows only at times, and its visitors need not be told.
    const error = this.#error === this.#search.problem && !this.#target ? undefined : this.#error;
    this.#noBox.disabled = Boolean(offer || error);
    if (!offer && !error) return nothing;
    return this.#frame.around(html`${offer && html`<div class="row">${offer}</div>`} ${errorNote(error)}`);
  }

  protected override updated(): void {
    const model = this.#source?.model;
    if (this.isConnected) this.#present();
    if (model)
      this.#emitOnce("load", model, { name: this.#source?.name, fingerprint: model.info.fingerprint });
    if (this.#error) this.#emitOnce("error", this.#error, { error: this.#error });
  }

  get #source(): SharedModel | undefined {
    return this.shared ?? this.#own;
  }

  /** False if an earlier field in sight has the button for this model. What lies behind a dialog is out of reach. */
  get #leads(): boolean {
    const place = (element: Element): Element | null => element.closest("dialog, [popover]");
    const first = [...connected].find(
      (other) =>
        other === this ||
        (other.#own === this.#own && place(other) === place(this) && other.#target?.checkVisibility()),
    );
    return first === this;
  }

  get #error(): Error | undefined {
    return this.#search.problem ?? this.#modelProblem ?? this.#own?.error ?? this.#failure;
  }

  get #root(): Document | ShadowRoot {
    return this.getRootNode() as Document | ShadowRoot;
  }

  get #target(): Element | null {
    return this.for && this.isConnected ? this.#root.getElementById(this.for) : null;
  }

  #present(): void {
    const presenter = this.#presenter as Presenter;
    const focused = focusedIn(this.#root);
    const element = canComplete(focused, this.#target) ? focused : undefined;
    presenter.hint = this.hint;
    presenter.configure({
      model: this.#source?.model,
      context: this.context ?? undefined,
      corpus: this.corpus ?? undefined,
      code: this.code,
    });
    if (element !== presenter.field?.element) presenter.attach(element && fieldFor(element));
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
      this.#modelProblem = toError(thrown);
    }
  }

  #release(): void {
    for (const other of connected) if (other !== this && other.#own === this.#own) other.requestUpdate();
    this.#own?.release();
    this.#own = this.#modelProblem = undefined;
  }
}

/** Loads a model that needs no download. */
async function loadIfFree(shared: SharedModel): Promise<void> {
  if (shared.lent) return;
  if (!shared.isTable && !shared.model) await shared.measure();
  if (shared.isTable || shared.cached) await shared.load();
}
