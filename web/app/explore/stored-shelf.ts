import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Token } from "nextword";
import * as z from "zod/mini";
import { setAside } from "../../elements/state/branches.ts";
import { keyOf, Shelf, type Writing } from "../../elements/state/shelf.ts";
import { changedSettings, SETTINGS } from "../work/stored-setup.ts";
import { type WorkRecord, work } from "../work/work.ts";

/** The bytes are stored only where they are not those of the text. */
function printToken({ id, text, bytes }: Token): unknown[] {
  return String(utf8ToBytes(text)) === String(bytes) ? [id, text] : [id, text, [...bytes]];
}

const TOKENS = z.array(
  z.pipe(
    z.tuple([z.int(), z.string(), z.optional(z.array(z.int()))]),
    z.transform(
      ([id, text, bytes]): Token => ({ id, text, bytes: Uint8Array.from(bytes ?? utf8ToBytes(text)) }),
    ),
  ),
);

const OPTIONAL_TEXT = z.optional(z.string());
export const MODEL_IDENTITY = z.object({
  name: OPTIONAL_TEXT,
  source: OPTIONAL_TEXT,
  fingerprint: OPTIONAL_TEXT,
});

const STORED_WRITING = z.object({
  model: MODEL_IDENTITY,
  settings: SETTINGS,
  tokens: TOKENS,
  cursor: z.int().check(z.nonnegative()),
  branches: z.array(TOKENS),
  time: z.number(),
});

const WRITING = work.define<Writing>({
  name: "text",
  label: "Texts and branches in Explore",
  version: 1,
  merge: (present, copied) => ({
    ...present,
    branches: setAside([...present.branches, copied.tokens, ...copied.branches], [], present.tokens),
  }),
  parse: (text) => STORED_WRITING.parse(JSON.parse(text)),
  print: ({ settings, tokens, branches, ...rest }) =>
    JSON.stringify({
      ...rest,
      settings: changedSettings(settings),
      tokens: tokens.map(printToken),
      branches: branches.map((branch) => branch.map(printToken)),
    }),
});

/** Two tabs with one prompt and model come to one record, and add to it in turn. */
function idOf(key: string): string {
  return bytesToHex(sha256(utf8ToBytes(key))).slice(0, 16);
}

/** The page's shelf, which has a record in storage for each writing. */
export class StoredShelf extends Shelf {
  readonly #records = new Map<string, WorkRecord<Writing>>();

  constructor() {
    super();
    const openAll = (): void => {
      for (const id of work.ids(WRITING)) this.#record(id);
    };
    openAll();
    work.subscribe(openAll);
  }

  override keep(writing: Omit<Writing, "time">): void {
    const key = keyOf(writing);
    const existed = this.get(key) !== undefined;
    // Another tab's change may have come before its event.
    this.#record(idOf(key)).follow();
    if (!existed || this.get(key)) super.keep(writing);
  }

  protected override put(key: string, writing: Writing | undefined): void {
    this.#record(idOf(key)).write(writing);
    super.put(key, writing);
  }

  #record(id: string): WorkRecord<Writing> {
    const known = this.#records.get(id);
    if (known) return known;
    const adopt = (writing: Writing | undefined): void => {
      // Erased work must not come back by an undo.
      if (!writing) this.deleted = undefined;
      const key = writing ? keyOf(writing) : [...this.writings.keys()].find((each) => idOf(each) === id);
      if (key) super.put(key, writing);
      else this.notify();
    };
    const record = work.open(WRITING, adopt, id);
    this.#records.set(id, record);
    if (record.value) adopt(record.value);
    return record;
  }
}
