import { Store } from "../../elements/state/store.ts";
import { joinTexts } from "../work/draft.ts";
import { freshId, tabsChoice } from "../work/keys.ts";
import { onRestore } from "../work/saved-copy.ts";
import { type Format, type WorkRecord, work } from "../work/work.ts";

/**
 * The text of a field that each tab has for itself. A new tab starts on a text that another has left, and cannot
 * tell whether that one is still open. So the two share a record until one writes, and the other then moves on.
 */
export class TabDraft extends Store {
  text: string;
  readonly #format: Format<string>;
  #id: string;
  #record: WorkRecord<string>;

  constructor(format: Format<string>) {
    super();
    this.#format = format;
    const own = tabsChoice(format);
    const ids = [own ?? [], work.ids(format)].flat();
    this.#id = ids.find((id) => work.read(format, id)) ?? ids[0] ?? freshId();
    this.#record = this.#open();
    this.text = this.#record.value ?? "";
    onRestore(format, (copied) => {
      const { text } = this;
      this.write(joinTexts(text, copied));
      return this.text !== text;
    });
  }

  /** An empty text keeps its record, since other tabs take the loss of that for an order to erase. */
  write(text: string): void {
    tabsChoice(this.#format, this.#id);
    this.#record.write(text);
    this.#show(text);
  }

  #open(): WorkRecord<string> {
    const adopt = (theirs?: string): void =>
      theirs === undefined ? this.#show("") : queueMicrotask(() => this.#moveOn());
    return work.open(this.#format, adopt, this.#id);
  }

  /** Leaves the record to the tab that changed it, and takes along what was typed here. */
  #moveOn(): void {
    const typedHere = tabsChoice(this.#format) === this.#id && this.text !== "";
    work.close(this.#record);
    this.#id = freshId();
    this.#record = this.#open();
    if (typedHere) this.write(this.text);
    else this.#show("");
  }

  #show(text: string): void {
    this.text = text;
    this.notify();
  }
}
