import type { Completing, Scored, Suggestion } from "nextword";
import { shortened } from "./context.ts";
import { startsOf } from "./words.ts";
import { LEAST_PROBABILITY, worthShowing } from "./worth.ts";

/** Shorter than a typist's gap between keys, and longer than that of a key held down. */
const DELAY_MS = 45;
/** A key that follows an accepting one this soon was aimed at the next suggestion. */
const DOUBLE_PRESS_MS = 500;
/** Only its start matters to a suggestion. */
const SUFFIX_LENGTH = 2048;
/** The options on which a suggestion depends. */
const ASKED = ["model", "context", "corpus", "code", "minProbability", "maxTokens"] as const;

/** The text on each side of the caret. */
export interface Caret {
  before: string;
  after?: string;
}

/** A `KeyboardEvent` is one. */
export interface Key {
  key: string;
  shiftKey?: boolean;
  ctrlKey?: boolean;
  altKey?: boolean;
  metaKey?: boolean;
  isComposing?: boolean;
}

/**
 * A `Model` is one. It is asked wherever the caret is, inside a word too. A suggestion without `prefixes` is shown
 * whole.
 */
export interface Completer {
  complete(text: string, options?: Completing): Promise<(Scored & Partial<Suggestion>)[]>;
}

export interface AutocompleteOptions extends Pick<Completing, "corpus" | "code" | "maxTokens"> {
  /** Without one there are no suggestions. */
  model?: Completer;
  /** Text that the model always sees first. Of one that is too long, it sees the start and the end. */
  context?: string;
  /** Shows every suggestion that is this likely. By default, one shows if it saves more than it costs to read. */
  minProbability?: number;
  /** A change that comes within this many milliseconds of the last waits as long; 45 by default. */
  delay?: number;
  /** Called when `suggestion` or `error` has changed. */
  onChange?(): void;
}

/** Keeps one suggestion for an editor's caret. It draws nothing and edits nothing. */
export class Autocomplete {
  #options: AutocompleteOptions;
  /** The part of the context that fits, once the whole has been refused. */
  #shortContext?: string;
  #caret?: Required<Caret>;
  #suggestion = "";
  #error?: Error;
  #request?: AbortController;
  #changedAt = -Infinity;
  /** The last acceptance, until the user does something else. */
  #accepted?: { at: number; before: string };
  #movingByWord = false;

  constructor(options: AutocompleteOptions = {}) {
    this.#options = { ...options };
    prepare(options.model);
  }

  /** What to show at the caret. Empty when there is nothing to offer. */
  get suggestion(): string {
    return this.#suggestion;
  }

  /** Why the last request failed. It is the same object for as long as the cause is the same. */
  get error(): Error | undefined {
    return this.#error;
  }

  /** Changes the options that are given, and asks again if the answer could differ. */
  configure(options: AutocompleteOptions): void {
    const old = this.#options;
    this.#options = { ...old, ...options };
    const same = (name: keyof AutocompleteOptions): boolean => old[name] === this.#options[name];
    if (ASKED.every(same)) return;
    prepare(options.model);
    if (!same("model") || !same("context")) this.#shortContext = undefined;
    this.#offer("", undefined);
    this.#ask(0);
  }

  /**
   * Call it with the whole text after each edit and move. It aborts the last request, and keeps the rest of a
   * suggestion that is being typed through. Without a caret it clears and stops, so call it so while text is
   * selected or composed, when the focus leaves, and when the editor closes.
   */
  update(caret?: Caret): void {
    const old = this.#caret;
    const now = caret && { before: caret.before, after: caret.after ?? "" };
    if (old?.before === now?.before && old?.after === now?.after) return;
    this.#caret = now;
    if (now?.before !== this.#accepted?.before) this.#accepted = undefined;
    // A suggestion at each stop would turn the next Ctrl + Right from a move into an edit.
    const passing = this.#movingByWord && old && now && old.before + old.after === now.before + now.after;
    this.#movingByWord = false;
    const { delay = DELAY_MS } = this.#options;
    const hurried = performance.now() - this.#changedAt < delay;
    this.#changedAt = performance.now();

    const rest = old && now ? restOf(this.#suggestion, old, now) : "";
    this.#offer(rest, this.#error);
    if (!rest && !passing) this.#ask(hurried ? delay : 0);
  }

  /** Gives the text to insert at the caret. The `update` that follows keeps what is left of the suggestion. */
  accept(amount: "all" | "word" = "all"): string {
    const text = amount === "word" ? startsOf(this.#suggestion)[0] : this.#suggestion;
    if (text) this.#accepted = { at: performance.now(), before: this.#caret?.before + text };
    return text;
  }

  /** Nothing more is offered until the text or the caret changes. */
  dismiss(): void {
    this.#accepted = undefined;
    this.#offer("", this.#error);
  }

  /**
   * Applies the usual keys, given whether the user can see the suggestion. Gives the text to insert, "" if the key
   * is used up without any, and undefined if the key is the editor's. After an acceptance, Tab is used up for half
   * a second or until the model has answered, so that a quick second Tab does not move the focus.
   */
  press(event: Key, visible: boolean): string | undefined {
    const { key, shiftKey, ctrlKey, altKey, metaKey, isComposing } = event;
    if (isComposing || shiftKey || metaKey) return undefined;
    const offered = visible && this.#suggestion !== "";
    if (key === "Escape") {
      this.dismiss();
      return offered ? "" : undefined;
    }
    const byWord = Boolean(ctrlKey || altKey);
    if (key === (byWord ? "ArrowRight" : "Tab")) {
      if (offered) return this.accept(byWord ? "word" : "all");
      if (this.#awaitsNext) return "";
    }
    this.#movingByWord = byWord && key.startsWith("Arrow");
    return undefined;
  }

  get #awaitsNext(): boolean {
    if (!this.#accepted) return false;
    return this.#request !== undefined || performance.now() - this.#accepted.at < DOUBLE_PRESS_MS;
  }

  #ask(wait: number): void {
    const { model, context, corpus, code, minProbability, maxTokens } = this.#options;
    if (!model || !this.#caret) return;
    const { before, after } = this.#caret;
    // An empty field gets no suggestion, but what it draws on is read before the first keystroke has to wait for it.
    const blank = before.trim() === "";
    if (blank && !context && !corpus) return;

    this.#request?.abort();
    this.#request = new AbortController();
    const { signal } = this.#request;
    const options = {
      count: 1,
      context: this.#shortContext ?? context,
      corpus,
      code,
      suffix: after.slice(0, SUFFIX_LENGTH),
      minProbability: minProbability ?? LEAST_PROBABILITY,
      maxTokens,
      signal,
    };
    const send = async (): Promise<void> => {
      try {
        const [best] = await model.complete(before, options);
        if (!signal.aborted) this.#offer(best && !blank ? this.#toShow(best, after) : "", undefined);
      } catch (thrown) {
        if (!signal.aborted) this.#recover(thrown as Error, options.context);
      }
    };
    if (wait > 0) setTimeout(() => signal.aborted || send(), wait);
    else void send();
  }

  #toShow(best: Scored & Partial<Suggestion>, after: string): string {
    const { code, minProbability } = this.#options;
    // It stands just in front of a word, where the caret is most likely only passing.
    if (!code && best.text.endsWith(" ") && /^\S/.test(after)) return "";
    return best.prefixes && minProbability === undefined ? worthShowing(best.prefixes) : best.text;
  }

  #recover(error: Error, context: string | undefined): void {
    const shorter = typeof context === "string" ? shortened(context, error) : undefined;
    if (shorter === undefined) {
      this.#offer("", error.message === this.#error?.message ? this.#error : error);
    } else {
      this.#shortContext = shorter;
      this.#ask(0);
    }
  }

  #offer(suggestion: string, error: Error | undefined): void {
    this.#request?.abort();
    this.#request = undefined;
    if (suggestion === this.#suggestion && error === this.#error) return;
    this.#suggestion = suggestion;
    this.#error = error;
    this.#options.onChange?.();
  }
}

const prepared = new WeakSet<Completer>();

/**
 * A model fetches the code of `complete()` at its first call, and the network may be gone by the first keystroke. If
 * this fails, that keystroke tries again and reports why. A completer of the caller's own is asked nothing.
 */
function prepare(model: Completer | undefined): void {
  if (!model || !("memoryBytes" in model) || prepared.has(model)) return;
  prepared.add(model);
  model.complete("", { maxTokens: 0 }).catch(() => undefined);
}

/** Someone who types along a suggestion keeps the rest of it. */
function restOf(suggestion: string, old: Required<Caret>, now: Required<Caret>): string {
  if (now.after !== old.after || !now.before.startsWith(old.before)) return "";
  const typed = now.before.slice(old.before.length);
  return suggestion.startsWith(typed) ? suggestion.slice(typed.length) : "";
}
