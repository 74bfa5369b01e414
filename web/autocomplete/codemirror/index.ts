import type { Extension, Transaction } from "@codemirror/state";
import {
  type EditorView,
  logException,
  type PluginValue,
  ViewPlugin,
  type ViewUpdate,
} from "@codemirror/view";
import { hasFocus } from "../dom/screen.ts";
import type { AutocompleteOptions, Completer } from "../index.ts";
import { Presenter } from "../presenter.ts";
import { EditorField } from "./editor-field.ts";
import { ghostText, setGhost } from "./ghost.ts";

export interface EditorOptions
  extends Pick<AutocompleteOptions, "corpus" | "code" | "minProbability" | "maxTokens" | "delay"> {
  /** Text that the model sees before the document. A function is called after each transaction. */
  context?: string | (() => string);
  /** The words about keys that show beside the editor. "" shows none. */
  hint?: string;
  /** Called once the text has gone in, as a transaction with the user event `input.complete`. */
  onAccept?(text: string): void;
  /** By default, errors go to CodeMirror's `exceptionSink`, or else to the console. */
  onError?(error: Error): void;
}

/**
 * Suggests the next words at the cursor. The editor works as usual while a promised model loads, and the model
 * stays yours to dispose of. The keys, the hint and the CSS properties are those of `<nextword-complete>`.
 */
export function autocomplete(model: Completer | Promise<Completer>, options: EditorOptions = {}): Extension {
  if (typeof model !== "object" || !model || !("complete" in model || "then" in model))
    throw new TypeError("autocomplete() takes a model, or the promise of one that load() gives.");
  return [ghostText, ViewPlugin.define((view) => new Suggestions(view, model, options))];
}

class Suggestions implements PluginValue {
  readonly #view: EditorView;
  readonly #options: EditorOptions;
  readonly #presenter: Presenter;
  readonly #listening = new AbortController();

  constructor(view: EditorView, model: Completer | Promise<Completer>, options: EditorOptions) {
    const { corpus, code, minProbability, maxTokens, delay, hint, onAccept, onError } = options;
    const report = onError ?? ((error: Error) => logException(view.state, error, "nextword"));
    this.#view = view;
    this.#options = options;
    this.#presenter = new Presenter(view.dom, {
      onAccept: (text) => onAccept?.(text),
      onError: (error) => error && report(error),
    });
    this.#presenter.hint = hint;
    this.#presenter.configure({ corpus, code, minProbability, maxTokens, delay });
    Promise.resolve(model).then((loaded) => this.#presenter.configure({ model: loaded }), report);
    for (const name of ["focus", "blur"])
      view.contentDOM.addEventListener(name, () => this.#followSoon(), { signal: this.#listening.signal });
    this.#followSoon();
  }

  update({ transactions }: ViewUpdate): void {
    const drawing = ({ effects }: Transaction): boolean => effects.some((effect) => effect.is(setGhost));
    if (!transactions.every(drawing)) this.#followSoon();
  }

  destroy(): void {
    this.#listening.abort();
    this.#followSoon();
  }

  /** Drawing a suggestion is an update too, and one cannot start within another. */
  #followSoon(): void {
    queueMicrotask(() => this.#follow());
  }

  #follow(): void {
    const view = this.#view;
    const presenter = this.#presenter;
    const focused = !this.#listening.signal.aborted && hasFocus(view.contentDOM);
    if (focused !== Boolean(presenter.field)) presenter.attach(focused ? new EditorField(view) : undefined);
    if (!focused) return;
    const { context } = this.#options;
    presenter.configure({ context: typeof context === "function" ? context() : context });
    presenter.refresh();
  }
}
