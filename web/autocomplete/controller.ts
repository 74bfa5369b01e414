import type { Completing, Model } from "nextword";
import { canContinue, firstWord } from "./words.ts";

/** Shorter than a typist's gap between keys, and longer than that of a key held down. */
const DELAY_MS = 45;
/** A key that follows an accepting one this soon was aimed at the next suggestion. */
const DOUBLE_PRESS_MS = 500;
/** Only its start matters to a suggestion. */
const SUFFIX_LENGTH = 256;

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

export interface AutocompleteOptions extends Pick<Completing, "context" | "minProbability" | "maxTokens"> {
  /** Without one there are no suggestions. */
  model?: Pick<Model, "complete">;
  /** A change that comes within this many milliseconds of the last waits as long; 45 by default. */
  delay?: number;
  /** Called when `suggestion` or `error` has changed. */
  onChange?(): void;
}

/** Keeps one suggestion for an editor's caret. It draws nothing and edits nothing. */
export class Autocomplete {
  #options: AutocompleteOptions;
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
    const asked = ["model", "context", "minProbability", "maxTokens"] as const;
    if (asked.every((name) => old[name] === this.#options[name])) return;
    this.#offer("", undefined);
    this.#ask(0);
  }

  /** Call it after each edit and move, with no caret while text is selected or composed, or the focus is away. */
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
    const text = amount === "word" ? firstWord(this.#suggestion) : this.#suggestion;
    if (text) this.#accepted = { at: performance.now(), before: this.#caret?.before + text };
    return text;
  }

  /** Nothing more is offered until the text or the caret changes. */
  dismiss(): void {
    this.#accepted = undefined;
    this.#offer("", this.#error);
  }

  /**
   * Applies the usual keys, given whether the user can see the suggestion. Gives the text to insert, "" if the
   * key is used up without any, and undefined if the key is the editor's.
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
    const { model, context, minProbability, maxTokens } = this.#options;
    if (!model || !this.#caret) return;
    const { before, after } = this.#caret;
    // An empty field gets no suggestion, but its context is read before the first keystroke has to wait for it.
    const blank = before.trim() === "";
    if (blank ? !context : !canContinue(before, after)) return;

    this.#request?.abort();
    this.#request = new AbortController();
    const { signal } = this.#request;
    const suffix = after.slice(0, SUFFIX_LENGTH);
    const options = { count: 1, context, suffix, minProbability, maxTokens, signal };
    const send = async (): Promise<void> => {
      try {
        const [best] = await model.complete(before, options);
        if (!signal.aborted) this.#offer(best && !blank ? best.text : "", undefined);
      } catch (thrown) {
        const error = thrown as Error;
        if (!signal.aborted) this.#offer("", error.message === this.#error?.message ? this.#error : error);
      }
    };
    if (wait > 0) setTimeout(() => signal.aborted || send(), wait);
    else void send();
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

/** Someone who types along a suggestion keeps the rest of it. */
function restOf(suggestion: string, old: Required<Caret>, now: Required<Caret>): string {
  if (now.after !== old.after || !now.before.startsWith(old.before)) return "";
  const typed = now.before.slice(old.before.length);
  return suggestion.startsWith(typed) ? suggestion.slice(typed.length) : "";
}
