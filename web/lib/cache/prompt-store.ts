/** The worker's side of `store`: it takes a prompt's KV pages from the device, and leaves them there. */
import type { Session } from "#core";
import { readBlocks } from "../sources/local-file.ts";
import { idOf, openStorage, tryRemove } from "./entries.ts";
import {
  describePrompts,
  filesBeside,
  keyOf,
  lockPrompts,
  PROMPT_VERSION,
  type PromptRecord,
  pageFile,
  promptFiles,
  type Records,
  readRecord,
  readRecords,
  recordFile,
} from "./prompt-records.ts";
import type { Storage } from "./storage.ts";

const PAGE_TOKENS = 32;
/** Of all stored prompts together. The comment on `store` states both. */
const MAX_BYTES = 2 ** 29;
const MAX_PROMPTS = 100;
/** Each read in a browser is a round trip to another process. */
const READ_AHEAD = 8;
/** A prompt that is used again so soon keeps the date that it has. */
const RECENT_MILLISECONDS = 60_000;

export interface StoringModel {
  name: string;
  fingerprint: string;
  /** What pages go by. It also covers the settings that `fingerprint` leaves out. */
  kvFingerprint: string;
  /** The keys that the cache may have the model under. */
  cacheKeys: string[];
}

export interface Storing {
  model: StoringModel;
  /** It takes the place of any other prompt of this name. */
  name: string | undefined;
  tokens: ArrayLike<number>;
  text: string;
  /** Throws once the call is aborted or the session is gone, so it is asked anew after each wait. */
  session(): Session;
  /** Has the model read the rest. */
  read(): Promise<unknown>;
  signal: AbortSignal;
}

/** A lock on disk is polled for, so one worker's calls take turns first. */
let lastTurn: Promise<unknown> = Promise.resolve();

/** Resolves to the prompt's key, or to undefined if storage is full or refused. */
export async function readAndStore(prompt: Storing, maxBytes = MAX_BYTES): Promise<string | undefined> {
  const [storage, pages] = await Promise.all([openStorage(), pageFilesOf(prompt)]);
  if (!storage) return prompt.read().then(() => undefined);
  const { model, name, tokens } = prompt;
  const file = recordFile(
    await idOf(name === undefined ? `${model.fingerprint} ${tokens}` : `named ${name}`),
  );
  // The usual visit writes nothing, and finds that out while it waits for the pages.
  const [unsound, old, present] = await Promise.all([
    restore(storage, prompt, pages),
    readRecord(storage, file),
    promptFiles(storage),
  ]);
  await prompt.read();
  const record = await recordOf(prompt, pages, old, maxBytes);
  const isCurrent =
    old && Math.abs(record.lastUsed - old.lastUsed) < RECENT_MILLISECONDS && isSame(old, record);
  let key: string | undefined = keyOf(file);
  if (!isCurrent || missingPages(record, unsound, present).length > 0) {
    const turn = lastTurn.then(() => save(storage, prompt, { file, pages, unsound }, maxBytes));
    lastTurn = turn.catch(() => undefined);
    key = await turn;
  }
  prompt.signal.throwIfAborted();
  return key;
}

async function pageFilesOf({ model, tokens }: Storing): Promise<string[]> {
  const ids = Array.from(tokens);
  const files: string[] = [];
  for (let start = 0, id = model.kvFingerprint; start + PAGE_TOKENS <= ids.length; start += PAGE_TOKENS) {
    id = await idOf(`${id} ${ids.slice(start, start + PAGE_TOKENS)}`);
    files.push(pageFile(id));
  }
  return files;
}

/** Resolves to the pages from the first that was missing or refused, all of which must be written anew. */
async function restore(storage: Storage, { model, session }: Storing, pages: string[]): Promise<string[]> {
  const first = session().firstMissingPage();
  const reading = pages.slice(first, first + READ_AHEAD).map((name) => readWhole(storage, name));
  for (let index = first; index < pages.length; index++) {
    const file = await reading.shift();
    if (!file || !session().restorePage(index, file, model.kvFingerprint)) return pages.slice(index);
    if (index + READ_AHEAD < pages.length) reading.push(readWhole(storage, pages[index + READ_AHEAD]));
  }
  return [];
}

async function readWhole(storage: Storage, name: string): Promise<Uint8Array | undefined> {
  try {
    const file = await storage.open(name);
    if (file?.size && file.size < MAX_BYTES)
      for await (const all of readBlocks(file.read(), file.size)) return all;
  } catch {
    // Another tab may be writing or deleting it.
  }
  return undefined;
}

function missingPages(record: PromptRecord, unsound: string[], files: string[]): string[] {
  return record.pages.map(([page]) => page).filter((page) => unsound.includes(page) || !files.includes(page));
}

async function save(
  storage: Storage,
  prompt: Storing,
  { file, pages, unsound }: { file: string; pages: string[]; unsound: string[] },
  maxBytes: number,
): Promise<string | undefined> {
  const { model } = prompt;
  const old = await readRecord(storage, file);
  const record = await recordOf(prompt, pages, old, maxBytes);
  const unlock = await lockPrompts(storage, prompt.signal);
  if (!unlock) return undefined;
  const files = await promptFiles(storage);
  const others = await readRecords(
    storage,
    files.filter((each) => each !== file),
  );
  const kept = withinLimits(new Map([[file, record], ...others]), maxBytes);
  try {
    await tryRemove(storage, ...filesBeside(kept, files));
    await write(storage, file, new TextEncoder().encode(JSON.stringify(record)));
    for (const page of new Set([...missingPages(record, unsound, files), ...resized(record, old, others)]))
      await write(storage, page, prompt.session().storePage(pages.indexOf(page), model.kvFingerprint));
    return keyOf(file);
  } catch {
    kept.delete(file);
    await tryRemove(storage, ...filesBeside(kept, await promptFiles(storage)));
    return undefined;
  } finally {
    unlock();
  }
}

/** Of a prompt that passes the limit by itself, the start is stored. */
async function recordOf(
  { model, name, tokens, text, session }: Storing,
  files: string[],
  old: PromptRecord | undefined,
  maxBytes: number,
): Promise<PromptRecord> {
  const sameModel = old?.fingerprint === model.fingerprint ? old.models : [];
  const models = [...new Set([...sameModel, ...(await Promise.all(model.cacheKeys.map(idOf)))])];
  const pages: PromptRecord["pages"] = [];
  let total = 0;
  for (const [index, file] of files.entries()) {
    const bytes = session().storedPageSize(index);
    total += bytes;
    if (bytes === 0 || total > maxBytes) break;
    pages.push([file, bytes]);
  }
  const about = { name, text, tokens: tokens.length, model: model.name, fingerprint: model.fingerprint };
  return { version: PROMPT_VERSION, ...about, lastUsed: Date.now(), models, pages };
}

/** A page is larger where it holds a model's state. It holds one just as long as some prompt has a use for it. */
function resized(record: PromptRecord, old: PromptRecord | undefined, others: Records): string[] {
  const before = new Map(old?.pages);
  const shared = new Map([...others.values()].flatMap(({ pages }) => pages).sort(([, a], [, b]) => a - b));
  return record.pages.flatMap(([page, bytes]) => {
    const theirs = shared.get(page) ?? 0;
    const stored = Math.max(theirs, before.get(page) ?? 0);
    return stored > 0 && stored !== Math.max(theirs, bytes) ? page : [];
  });
}

function isSame(a: PromptRecord, b: PromptRecord): boolean {
  return JSON.stringify({ ...a, lastUsed: 0 }) === JSON.stringify({ ...b, lastUsed: 0 });
}

/** Those that were used longest ago go. */
function withinLimits(records: Records, maxBytes: number): Records {
  let total = 0;
  const fitting = describePrompts(records).filter(({ bytes }) => {
    total += bytes;
    return total <= maxBytes;
  });
  return new Map([...records].slice(0, Math.min(fitting.length, MAX_PROMPTS)));
}

/** Only its owner may read the file, since it holds a user's text. */
async function write(storage: Storage, name: string, bytes: Uint8Array): Promise<void> {
  if (bytes.length === 0) throw new Error("The session has lost the page.");
  await tryRemove(storage, name);
  const file = await storage.edit(name, 0o600);
  try {
    if (file.write(bytes, { at: 0 }) !== bytes.length) throw new Error("The storage is full.");
  } finally {
    file.close();
  }
}
