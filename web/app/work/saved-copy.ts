// The files of "Save a copy": a JSON object of keys and their texts, as they stand in storage.
import * as z from "zod/mini";
import { formatBytes } from "../../elements/format.ts";
import { decodeJson } from "../../files/decode-json.ts";
import { freshId, parseKey } from "./keys.ts";
import { type Format, type Holding, work } from "./work.ts";
import { print } from "./work-record.ts";

/** Several times what a browser stores for a page. */
const MOST_BYTES = 50e6;
const MOST_RECORDS = 5000;

/** What became of one record: "differs" means that the present one stays, and "newer" that a later page wrote it. */
export type Fate = "restored" | "present" | "differs" | "unstored" | "damaged" | "newer";

/** Takes a copied value into a view that shows no record but its own tab's. Gives false if it had that already. */
type Receiver<T> = (copied: T) => boolean;

const receivers = new Map<Format<unknown>, Receiver<never>>();

export function onRestore<T>(format: Format<T>, receiver: Receiver<T>): void {
  receivers.set(format, receiver);
}

export function printCopy(holdings: readonly Holding[]): string {
  return JSON.stringify(Object.fromEntries(holdings.flatMap(({ entries }) => entries)), null, 2);
}

/** Goes by the first key, since a copy of the studies has the same file name as a saved study. */
export async function isSavedCopy(file: Blob): Promise<boolean> {
  const start = await file.slice(0, 256).text().catch(String);
  // Without its zeros, UTF-16 reads the same.
  return /^\W*nextword\.[a-z-]+\.v\d/.test(start.replaceAll("\0", ""));
}

/** Throws if the file is no saved copy. */
export async function readCopy(file: Blob): Promise<[string, string][]> {
  if (!(await isSavedCopy(file))) throw new Error("It is not a file from “Save a copy”.");
  if (file.size > MOST_BYTES) throw new Error(`A copy has at most ${formatBytes(MOST_BYTES)}.`);
  let entries: [string, string][];
  try {
    entries = Object.entries(
      z
        .record(z.string(), z.string())
        .parse(JSON.parse(decodeJson(new Uint8Array(await file.arrayBuffer())))),
    );
  } catch {
    throw new Error("It is damaged or cut off.");
  }
  if (entries.length > MOST_RECORDS) throw new Error(`A copy has at most ${MOST_RECORDS} items.`);
  return entries;
}

/** Adds a copy's records to this site's work, whichever site they came from, and overwrites nothing. */
export function restore(entries: [string, string][]): { label: string; fate: Fate }[] {
  const restoring = new Restoring();
  const records = entries.map(([text, stored]) => {
    const key = parseKey(text);
    return { key, stored, format: key && work.formatNamed(key.name), text };
  });
  // A prompt comes after its texts, so that it opens on them.
  const isReceived = ({ format }: (typeof records)[number]): number =>
    Number(format !== undefined && receivers.has(format));
  return records
    .sort((a, b) => isReceived(a) - isReceived(b))
    .map(({ key, stored, format, text }) => {
      const label = format?.label ?? key?.name ?? text;
      if (!key) return { label, fate: "damaged" };
      if (!format || key.version > format.version) return { label, fate: "newer" };
      let copied: unknown;
      try {
        copied = format.parse(stored, key.version);
      } catch {
        return { label, fate: "damaged" };
      }
      return { label, fate: restoring.add(format, key.id, copied) };
    });
}

class Restoring {
  /** The texts of each kind whose records stand beside each other, so that a second restoring adds no twins. */
  readonly #held = new Map<Format<unknown>, Set<string>>();

  add(format: Format<unknown>, id: string, copied: unknown): Fate {
    const receiver = receivers.get(format) as Receiver<unknown> | undefined;
    if (receiver) return receiver(copied) ? "restored" : "present";
    const { merge } = format;
    if (merge === "beside") return this.#addBeside(format, id, copied);
    const present = this.#valueAt(format, id);
    if (present === undefined) return this.#write(format, id, copied);
    const joined = merge ? merge(present, copied) : copied;
    if (print(format, joined) === print(format, present)) return "present";
    return merge ? this.#write(format, id, joined) : "differs";
  }

  #addBeside(format: Format<unknown>, id: string, copied: unknown): Fate {
    const held = this.#held.get(format) ?? this.#textsOf(format);
    this.#held.set(format, held);
    const text = print(format, copied);
    if (held.has(text)) return "present";
    held.add(text);
    const isFree = !work.ids(format).includes(id) && this.#valueAt(format, id) === undefined;
    return this.#write(format, isFree ? id : freshId(), copied);
  }

  #textsOf(format: Format<unknown>): Set<string> {
    const values = work.ids(format).map((id) => this.#valueAt(format, id));
    return new Set(values.flatMap((value) => (value === undefined ? [] : print(format, value))));
  }

  #valueAt(format: Format<unknown>, id: string): unknown {
    return work.opened(format, id)?.value ?? work.read(format, id);
  }

  #write(format: Format<unknown>, id: string, value: unknown): Fate {
    const opened = work.opened(format, id);
    const record = opened ?? work.open(format, () => undefined, id);
    record.receive(value);
    if (!opened) work.close(record);
    return record.saved ? "restored" : "unstored";
  }
}
