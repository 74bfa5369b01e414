import { Store } from "../../elements/state/store.ts";
import { freshId, tabsChoice } from "./keys.ts";
import { type Format, type WorkRecord, work } from "./work.ts";

export interface Dated {
  /** When it was last changed, as from `Date.now()`. */
  changed: number;
}

export interface Entry<T> {
  id: string;
  value: T;
  /** It is gone from storage, but can be restored until the tab closes. */
  deleted: boolean;
}

/** What a model is doing to the open piece. */
interface Job {
  readonly busy: boolean;
  interrupt(): void;
}

/** All of a person's conversations, or studies. Each tab has one open, and starting another loses none. */
export class Collection<T extends Dated> extends Store {
  readonly #format: Format<T>;
  readonly #job: Job;
  readonly #records = new Map<string, WorkRecord<T>>();
  readonly #deleted = new Map<string, T>();
  #openId: string;

  /** Opens what this tab had open before a reload, or else the latest. */
  constructor(format: Format<T>, job: Job) {
    super();
    this.#format = format;
    this.#job = job;
    this.#findNew();
    this.#openId = tabsChoice(format) ?? this.#entries[0]?.id ?? freshId();
    work.subscribe(() => this.#findNew());
  }

  get openId(): string {
    return this.#openId;
  }

  get value(): T | undefined {
    return this.#records.get(this.#openId)?.value;
  }

  /** All but the open one, the latest first. */
  get others(): Entry<T>[] {
    return this.#entries.filter(({ id }) => id !== this.#openId);
  }

  write(content: Omit<T, "changed">): void {
    this.#record(this.#openId).write({ ...content, changed: Date.now() } as T);
    this.#deleted.delete(this.#openId);
    this.#choose(this.#openId);
  }

  /** Keeps the open one, and goes on with `content` as a new one. */
  add(content: Omit<T, "changed">): void {
    this.#openId = freshId();
    this.write(content);
  }

  /** With no id, it opens an empty place. */
  open(id = freshId()): void {
    this.#job.interrupt();
    this.#choose(id);
  }

  delete(id: string): void {
    const record = this.#record(id);
    if (record.value) this.#deleted.set(id, record.value);
    record.write(undefined);
    this.notify();
  }

  restore(id: string): void {
    this.#record(id).write(this.#deleted.get(id));
    this.#deleted.delete(id);
    this.notify();
  }

  get #entries(): Entry<T>[] {
    const entries = [...this.#records].flatMap(([id, record]) => {
      const value = record.value ?? this.#deleted.get(id);
      return value ? { id, value, deleted: !record.value } : [];
    });
    return entries.sort((a, b) => b.value.changed - a.value.changed);
  }

  #record(id: string): WorkRecord<T> {
    const record = this.#records.get(id) ?? work.open(this.#format, (value) => this.#adopt(id, value), id);
    this.#records.set(id, record);
    return record;
  }

  #findNew(): void {
    const ids = work.ids(this.#format).filter((id) => !this.#records.has(id));
    for (const id of ids) this.#record(id);
    if (ids.length > 0) this.notify();
  }

  /** When two tabs work on one piece at once, this one goes on with a copy. The store allows no write just now. */
  #adopt(id: string, theirs: T | undefined): void {
    const ours = this.value;
    this.#deleted.delete(id);
    if (id === this.#openId && this.#job.busy) {
      if (theirs && ours) queueMicrotask(() => this.add(ours));
      else this.#job.interrupt();
    }
    queueMicrotask(() => this.notify());
  }

  #choose(id: string): void {
    this.#openId = id;
    tabsChoice(this.#format, id);
    this.notify();
  }
}
