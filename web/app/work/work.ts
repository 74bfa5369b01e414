import { Store } from "../../elements/state/store.ts";
import { printKey, store, storedKeys, type WorkKey } from "./keys.ts";
import { type Adopt, type Format, WorkRecord } from "./work-record.ts";

export type { Format, WorkRecord };

/** What the page holds of one kind of work: in storage, or in memory where storage did not take it. */
export interface Holding {
  name: string;
  label: string;
  /** Whether these are the copies kept from a clash between tabs. */
  aside: boolean;
  /** Each key, and its text. */
  entries: [string, string][];
}

/** Everything that the page keeps of a person's work. It tells its listeners of every write. */
export class Work extends Store {
  readonly #formats = new Map<string, Format<unknown>>();
  readonly #records = new Set<WorkRecord<unknown>>();

  constructor() {
    super();
    // A page that comes back from the history has missed events. Node, which tests the formats, has none.
    for (const type of ["storage", "pageshow"]) globalThis.addEventListener?.(type, () => this.#follow());
  }

  get records(): WorkRecord<unknown>[] {
    return [...this.#records];
  }

  /** Call it as a module loads, so that the kind is listed by its label before anything opens it. */
  define<T>(format: Format<T>): Format<T> {
    this.#formats.set(format.name, format);
    return format;
  }

  formatNamed(name: string): Format<unknown> | undefined {
    return this.#formats.get(name);
  }

  /** The record's `value` is what was stored. `adopt` hears of later changes from elsewhere. */
  open<T>(format: Format<T>, adopt: Adopt<T>, id = ""): WorkRecord<T> {
    const record = new WorkRecord(format, id, adopt, () => queueMicrotask(() => this.notify()));
    this.#records.add(record as WorkRecord<unknown>);
    return record;
  }

  opened(format: Format<unknown>, id: string): WorkRecord<unknown> | undefined {
    return this.records.find((record) => record.format === format && record.id === id);
  }

  /** What is stored now, for a caller that need not follow it. */
  read<T>(format: Format<T>, id: string): T | undefined {
    const ignore = (): void => {};
    return new WorkRecord(format, id, ignore, ignore).value;
  }

  /** Stops following a record, which stays stored. */
  close<T>(record: WorkRecord<T>): void {
    this.#records.delete(record as WorkRecord<unknown>);
  }

  /** The ids of a kind's stored records. */
  ids({ name }: { name: string }): string[] {
    return [...new Set(this.#keys().flatMap((key) => (key.name === name && !key.aside ? key.id : [])))];
  }

  holdings(): Holding[] {
    const holdings = new Map<string, Holding>();
    for (const [key, text] of this.#entries()) {
      const { name } = key;
      const aside = key.aside !== "";
      const group = `${name} ${aside}`;
      const holding = holdings.get(group) ?? {
        name,
        label: this.#formats.get(name)?.label ?? name,
        aside,
        entries: [],
      };
      holding.entries.push([printKey(key), text]);
      holdings.set(group, holding);
    }
    return [...holdings.values()].sort((a, b) => a.label.localeCompare(b.label) || +a.aside - +b.aside);
  }

  /** Erases one holding, or with none all work, from storage and from the views. */
  erase(holding?: Pick<Holding, "name" | "aside">): void {
    const covers = (name: string, aside: boolean): boolean =>
      holding ? holding.name === name && holding.aside === aside : !this.#formats.get(name)?.lasting;
    for (const key of this.#keys()) {
      if (covers(key.name, key.aside !== "")) store(key, null);
    }
    for (const record of this.records) {
      if (covers(record.format.name, true)) record.clashed = false;
      if (covers(record.format.name, false)) record.forget();
      // There may be room now.
      else if (record.trouble === "full") record.write(record.value);
    }
    this.notify();
  }

  /** Work in memory takes the place of the older text in storage. */
  #entries(): [WorkKey, string][] {
    const stored = this.#keys().map((key): [WorkKey, string] => [
      key,
      localStorage.getItem(printKey(key)) ?? "",
    ]);
    const unsaved = this.records.flatMap(({ unsaved }) => (unsaved ? [unsaved] : []));
    const place = (key: WorkKey): string => printKey({ ...key, version: 0 });
    const replaced = new Set(unsaved.map(([key]) => place(key)));
    return [...stored.filter(([key]) => !replaced.has(place(key))), ...unsaved].filter(
      ([, text]) => text !== "",
    );
  }

  #follow(): void {
    for (const record of this.records) record.follow();
    this.notify();
  }

  #keys(): WorkKey[] {
    try {
      return storedKeys();
    } catch {
      // Each open record reports the refusal.
      return [];
    }
  }
}

export const work = new Work();
