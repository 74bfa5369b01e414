import { NextwordError } from "nextword";
import { problemWith } from "./target.ts";

/** How long a page that has loaded may take to render the field, before its absence is an error. */
const PATIENCE_MS = 500;

/** Looks for the field that has an id, for as long as the page has none that can be completed. */
export class TargetSearch {
  /** Set once the page has had its time. */
  problem?: Error;

  readonly #lookAgain: () => void;
  readonly #changes: MutationObserver;
  #patience?: ReturnType<typeof setTimeout>;
  #overdue = false;

  /** `lookAgain` should lead to another call of `finds`. */
  constructor(lookAgain: () => void) {
    this.#lookAgain = lookAgain;
    this.#changes = new MutationObserver(lookAgain);
  }

  finds(root: Document | ShadowRoot, id: string | null | undefined): boolean {
    const problem = problemWith(id ? root.getElementById(id) : null, id);
    if (!problem) {
      this.end();
    } else if (this.#patience === undefined) {
      const attributeFilter = ["id", "type", "contenteditable"];
      this.#changes.observe(root, { subtree: true, childList: true, attributeFilter });
      this.#wait();
    } else if (this.#overdue && problem !== this.problem?.message) {
      this.problem = new NextwordError("invalid-argument", problem);
      console.warn(problem);
    }
    return !problem;
  }

  end(): void {
    this.#changes.disconnect();
    clearTimeout(this.#patience);
    this.#patience = this.problem = undefined;
    this.#overdue = false;
  }

  #wait(): void {
    this.#patience = setTimeout(() => {
      this.#overdue = document.readyState !== "loading";
      if (this.#overdue) this.#lookAgain();
      else this.#wait();
    }, PATIENCE_MS);
  }
}
