import { freshId, printKey, store, storedKeys, thisSite, type WorkKey } from "./keys.ts";

/** The type of a method, so that any format passes for one of `unknown`. */
type Join<T> = { join(present: T, copied: T): T }["join"];

/**
 * One kind of work, and how it is stored. To change a format, raise its `version` and let `parse` read the earlier
 * ones. The old record goes once the new one is stored.
 */
export interface Format<T> {
  /** Its part of the key, in small letters and hyphens. */
  name: string;
  version: number;
  /** What people call it, such as "Conversation". */
  label: string;
  /** Reads this version and every earlier one. Throws if the text is damaged. */
  parse(text: string, version: number): T;
  /** The default is JSON. */
  print?(value: T): string;
  /**
   * What to do with a record of a saved copy, when the one in its place differs. A function joins the two and loses
   * neither, and "beside" gives the copy a new id. By default the copy is left out.
   */
  merge?: "beside" | Join<T>;
  /** Whether all sites of an origin share it. */
  shared?: boolean;
  /** Whether it is spared when all work is erased. */
  lasting?: boolean;
}

export function print<T>(format: Format<T>, value: T): string {
  return (format.print ?? JSON.stringify)(value);
}

/** Why a record's work is in memory only. */
export type Trouble = "full" | "refused" | "damaged" | "newer";

/** Shows what another tab has stored, and must not write. `undefined` means that the work was erased. */
export type Adopt<T> = (value: T | undefined) => void;

/** One stored value. Writes are synchronous, so that a reload never loses the last one. No method throws. */
export class WorkRecord<T> {
  readonly format: Format<T>;
  /** The value last read or written, whether or not storage took it. */
  value?: T;
  trouble?: Trouble;
  /** Whether a write has displaced another tab's work. */
  clashed = false;
  readonly #key: WorkKey;
  readonly #adopt: Adopt<T>;
  readonly #report: () => void;
  /** The stored text that `value` descends from. */
  #seen: string | null = null;
  /** One copy serves for a whole clash, however often the two tabs write during it. */
  #aside = freshId();

  constructor(format: Format<T>, id: string, adopt: Adopt<T>, report: () => void) {
    const { name, version, shared } = format;
    this.format = format;
    this.#key = { name, version, id, aside: "", site: shared ? "" : thisSite() };
    this.#adopt = adopt;
    this.#report = report;
    this.#attempt(() => {
      const { key, text } = this.#stored();
      this.value = this.#parse(key, text);
      this.#seen = text;
    });
  }

  get saved(): boolean {
    return this.trouble === undefined;
  }

  get id(): string {
    return this.#key.id;
  }

  /** The key and text of work that is in memory only. What cannot be read keeps its own key. */
  get unsaved(): [WorkKey, string] | undefined {
    if (this.saved || this.value === undefined) return undefined;
    const isTaken = this.trouble === "damaged" || this.trouble === "newer";
    return [{ ...this.#key, aside: isTaken ? this.#aside : "" }, print(this.format, this.value)];
  }

  /** Writes a value that does not come from the owner, and shows it there. */
  receive(value: T): void {
    this.write(value);
    this.#adopt(value);
  }

  /** `undefined` removes the record. */
  write(value: T | undefined): void {
    this.value = value;
    this.#attempt(() => {
      const { key, text: before } = this.#stored();
      const text = value === undefined ? null : print(this.format, value);
      if (before !== null && before !== this.#seen && before !== text) this.#setAside(key, before);
      store(this.#key, text);
      if (key.version < this.#key.version) store(key, null);
      this.#seen = text;
    });
  }

  /** Catches up with other tabs. Work that is in memory only is not given up for theirs. */
  follow(): void {
    if (this.trouble && this.value !== undefined) return;
    this.#attempt(() => {
      const { key, text } = this.#stored();
      if (text === this.#seen) return;
      const value = this.#parse(key, text);
      this.#adopt(value);
      this.value = value;
      this.#seen = text;
      this.#aside = freshId();
    });
  }

  /** Drops the value, in memory too, once its keys are erased. */
  forget(): void {
    this.value = undefined;
    this.#seen = null;
    this.clashed = false;
    if (this.trouble !== "refused") this.trouble = undefined;
    this.#adopt(undefined);
  }

  #stored(): { key: WorkKey; text: string | null } {
    const { name, id, site } = this.#key;
    const isOwn = (key: WorkKey): boolean =>
      key.name === name && key.id === id && key.site === site && !key.aside;
    const key = storedKeys().find(isOwn) ?? this.#key;
    return { key, text: localStorage.getItem(printKey(key)) };
  }

  #parse({ version }: WorkKey, text: string | null): T | undefined {
    if (version > this.format.version) throw new Unreadable("newer");
    try {
      return text === null ? undefined : this.format.parse(text, version);
    } catch {
      throw new Unreadable("damaged");
    }
  }

  #setAside(key: WorkKey, text: string): void {
    // What this page cannot read stays where it is, and the write fails.
    this.#parse(key, text);
    store({ ...key, aside: this.#aside }, text);
    this.clashed = true;
  }

  #attempt(use: () => void): void {
    try {
      use();
      this.trouble = undefined;
    } catch (thrown) {
      if (thrown instanceof Unreadable) this.trouble = thrown.trouble;
      else this.trouble = (thrown as Error).name === "QuotaExceededError" ? "full" : "refused";
    }
    this.#report();
  }
}

class Unreadable extends Error {
  readonly trouble: Trouble;

  constructor(trouble: Trouble) {
    super(trouble);
    this.trouble = trouble;
  }
}
