/** Decides what goes into a recording, and gets it from the model. */

import { load, type Model, type Session, type Token } from "../lib/index.ts";
import type { CommandEncoder } from "./command-encoder.ts";
import { RecordingFile, type Row } from "./recording-file.ts";
import type { Search, Visit } from "./recording-searches.ts";

/** Most readers see only what follows the prompt, so that row gets more. */
const AFTER_PROMPT = { detail: 8, wordsFactor: 25 };

export interface Plan {
  /** The most wanted first. */
  searches: readonly Search[];
  /** Searches that were not asked for, and are held as far as there is room. */
  extras: readonly Search[];
  /** Those that the searches and the extras sample with. */
  seeds: number[];
  depth: number;
  words: number;
  bytesPerPrompt: number;
  signal: AbortSignal;
  onProgress(share: number): void;
}

type Text = readonly number[];
type Likely = Token & { probability: number };

/** A token that could extend `text`, and the chance of the whole continuation. */
interface Candidate {
  text: Text;
  id: number;
  chance: number;
}

async function topOf(session: Session, count: number): Promise<Likely[]> {
  const { stages } = await session.inspect({ top: count });
  return stages[0]?.top ?? [];
}

/** Among equal logits, the lower id ranks first. */
function rankOf(id: number, logits: Float32Array, sorted: Float32Array): number {
  const logit = logits[id] ?? Number.NaN;
  let rank = sorted.indexOf(logit);
  for (let equal = logits.indexOf(logit); equal < id; equal = logits.indexOf(logit, equal + 1)) rank++;
  return rank;
}

export class Recorder {
  readonly file: RecordingFile;
  readonly #model: Model;
  readonly #encoder: CommandEncoder;
  readonly #plan: Plan;
  readonly #prompts: ReadonlyMap<string, Text>;
  readonly #ends: readonly Token[];
  readonly #likeliest = new WeakMap<Row["curve"], Likely[]>();
  #limit = 0;

  private constructor(
    model: Model,
    encoder: CommandEncoder,
    plan: Plan,
    prompts: Map<string, Text>,
    ends: Token[],
  ) {
    this.file = new RecordingFile(encoder, model.info, prompts, plan.seeds);
    this.#model = model;
    this.#encoder = encoder;
    this.#plan = plan;
    this.#prompts = prompts;
    this.#ends = ends;
  }

  static async create(
    model: Model,
    encoder: CommandEncoder,
    plan: Plan,
    texts: readonly string[],
  ): Promise<Recorder> {
    const tokensOf = async (prompt: string | Text): Promise<Token[]> => {
      const session = await model.createSession(prompt, { signal: plan.signal });
      session.dispose();
      return [...session.tokens];
    };
    const prompts = new Map<string, Text>();
    for (const text of texts)
      prompts.set(
        text,
        (await tokensOf(text)).map(({ id }) => id),
      );
    const { eosIds } = model.info;
    return new Recorder(model, encoder, plan, prompts, eosIds.length > 0 ? await tokensOf(eosIds) : []);
  }

  /** Resolves to the prompts for which there was no room, and those whose searches fit only in part. */
  async record(): Promise<{ missing: string[]; partial: string[] }> {
    const outcome = { missing: [] as string[], partial: [] as string[] };
    for (const [text, prompt] of this.#prompts) {
      this.#limit += this.#plan.bytesPerPrompt;
      if (!(await this.#addRow(prompt, true))) outcome.missing.push(text);
      else if (!(await this.#addSearches(prompt, this.#plan.searches))) outcome.partial.push(text);
      else if (await this.#addSearches(prompt, this.#plan.extras)) await this.#addLikeliest(prompt);
    }
    return outcome;
  }

  /**
   * Where two choices all but tie, rounding may send a search on the recording another way than on the model.
   * So the searches run again on the recording, until they need nothing more.
   */
  async #addSearches(prompt: Text, searches: readonly Search[]): Promise<boolean> {
    const { signal } = this.#plan;
    const addVisits = async (model: Model): Promise<boolean> => {
      for (const search of searches) {
        for (const visit of await search(model, prompt, signal))
          if (!(await this.#addVisit(visit))) return false;
      }
      return true;
    };
    let fits = await addVisits(this.#model);
    for (let checked = 0; fits && checked !== this.file.size; ) {
      checked = this.file.size;
      const playback = await load(new Blob([this.file.bytes()]), { threads: 1, signal });
      fits = await addVisits(playback).finally(() => playback.dispose());
    }
    return fits;
  }

  async #addVisit({ text, token, goesOn }: Visit): Promise<boolean> {
    const row = this.file.rowAfter(text);
    if (!row) return true; // It follows an unspelt token, which the next round knows by name.
    const rank = token - this.#model.info.vocabSize;
    let id = [...row.names].find(([at, name]) => at === rank || name.id === token)?.[1].id;
    if (id === undefined) {
      const named = await this.#withSession(text, async (session) =>
        rank < 0 ? session.step({ token }) : { ...((await topOf(session, rank + 1))[rank] as Token), rank },
      );
      const names = new Map(row.names).set(named.rank, named);
      if (!this.file.put(text, { ...row, names }, this.#limit)) return false;
      id = named.id;
    }
    const next = [...text, id];
    return !goesOn || this.file.rowAfter(next) !== undefined || this.#addRow(next);
  }

  /** Spends the room that is left on the texts that sampling reaches most often. */
  async #addLikeliest(prompt: Text): Promise<void> {
    const { eosIds, contextLength } = this.#model.info;
    const longest = Math.min(prompt.length + this.#plan.depth, contextLength) - 1;
    const candidatesAfter = (text: Text, chance: number): Candidate[] => {
      const curve = this.file.rowAfter(text)?.curve;
      const tokens = (text.length < longest && curve && this.#likeliest.get(curve)) || [];
      return tokens
        .filter(({ id }) => !eosIds.includes(id))
        .map(({ id, probability }) => ({ text, id, chance: chance * probability }));
    };
    // Each list has its likeliest first.
    const lists = [candidatesAfter(prompt, 1)];
    for (;;) {
      const best = lists.reduce((a, b) => ((b[0]?.chance ?? -1) > (a[0]?.chance ?? -1) ? b : a)).shift();
      if (!best) return;
      const text = [...best.text, best.id];
      if (!this.file.rowAfter(text) && !(await this.#addRow(text))) return;
      lists.push(candidatesAfter(text, best.chance));
    }
  }

  /** False if there is no room for it. */
  async #addRow(text: Text, isPrompt = false): Promise<boolean> {
    const { detail, wordsFactor } = isPrompt ? AFTER_PROMPT : { detail: 1, wordsFactor: 1 };
    const [logits, top, own] = await this.#withSession(text, (session) =>
      Promise.all([session.logits(), topOf(session, this.#plan.words * wordsFactor), session.tokens]),
    );
    const sorted = logits.filter(Number.isFinite).sort().reverse();
    const curve = this.#encoder.encodeCurve(sorted, detail);
    const names: Row["names"] = new Map([...(this.file.rowAfter(text)?.names ?? []), ...top.entries()]);
    // Penalties act on the text's own tokens, and an end token must be known for one, however unlikely they are.
    for (const token of new Map([...own, ...this.#ends].map((each) => [each.id, each])).values()) {
      if (Number.isFinite(logits[token.id])) names.set(rankOf(token.id, logits, sorted), token);
    }
    this.#likeliest.set(curve, top);
    const fits = this.file.put(text, { curve, names }, this.#limit);
    this.#plan.onProgress(this.file.size / (this.#plan.bytesPerPrompt * this.#prompts.size));
    return fits;
  }

  async #withSession<T>(text: Text, use: (session: Session) => Promise<T>): Promise<T> {
    const session = await this.#model.createSession(text, { signal: this.#plan.signal });
    return use(session).finally(() => session.dispose());
  }
}
