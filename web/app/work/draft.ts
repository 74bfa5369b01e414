import { Store } from "../../elements/state/store.ts";
import { type Format, type WorkRecord, work } from "./work.ts";

/** A copied text goes after the present one, unless either holds the other. */
export function joinTexts(present: string, copied: string): string {
  if (present.includes(copied)) return present;
  return copied.includes(present) ? copied : `${present}\n\n${copied}`;
}

/** The format of a field's text. */
export function plainText(name: string, label: string, more?: Partial<Format<string>>): Format<string> {
  return work.define({ name, label, version: 1, parse: String, print: String, merge: joinTexts, ...more });
}

/** The text of a field, kept on this device and in step between tabs. */
export class Draft extends Store {
  text: string;
  readonly #record: WorkRecord<string>;

  constructor(format: Format<string>) {
    super();
    this.#record = work.open(format, (text) => this.#show(text ?? ""));
    this.text = this.#record.value ?? "";
  }

  write(text: string): void {
    this.#record.write(text || undefined);
    this.#show(text);
  }

  #show(text: string): void {
    this.text = text;
    this.notify();
  }
}
