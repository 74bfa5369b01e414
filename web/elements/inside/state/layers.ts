import type { Model, Session, Token } from "nextword";
import { pause, SETTLE_MS } from "../../state/experiment.ts";
import { Job } from "../../state/job.ts";
import type { Run } from "../../state/run.ts";
import { toError } from "../../state/store.ts";
import { described } from "../../views/token.ts";
import { firstSearch, habitsAt, type Look, ranked, type Search, type Spot } from "./heads.ts";
import { LISTED } from "./lens.ts";
import { checkLength } from "./limit.ts";
import { type Opening, type Panel, parsePanel, parseSpot } from "./opening.ts";
import { parseSelection, printSelection, type Selection } from "./selection.ts";

/** The model's insides at one token of the text, and what the reader has picked out of them. */
export class Layers extends Job {
  /** The last result. While the experiment is busy, it is that of an earlier text or position. */
  look?: Look;
  /** The only panel to show, if the author wants just one. */
  only?: Panel;
  /** Whether the guesses list every layer, where the room is for only some. */
  unfolded = false;
  #model?: Model;
  #promptTokens?: readonly Token[];
  #generated: { steps: readonly Token[]; cursor: number } = { steps: [], cursor: 0 };
  #opening: Opening = {};
  #authorsSpot?: Spot;
  /** The reader's token at the last probe. */
  #probed?: number;

  /** A table and a recording have no layers. */
  get hasLayers(): boolean {
    const { isTable, isRecording } = this.context.models.current;
    return !isTable && !isRecording;
  }

  /** Whether the text could not be read, so that `look` is of another. */
  get failed(): boolean {
    return this.error !== undefined && !this.#promptTokens;
  }

  /** The panel to show where there is room for one. */
  get panel(): Panel {
    return this.#selection.panel ?? (this.#opening.layer ? "attention" : "guesses");
  }

  /** The selected token, which may be ahead of `look`. */
  get position(): number {
    return Math.min(
      this.#selection.position ?? this.look?.position ?? 0,
      (this.look?.tokens.length ?? 1) - 1,
    );
  }

  searchIn(look: Look): Search {
    const { search } = this.#selection;
    const applies =
      typeof search === "number" ? search <= look.position : search && habitsAt(look).includes(search);
    return applies && search !== undefined ? search : firstSearch(look);
  }

  /** The reader's pick, or else the author's until the reader searches, or else the search's best match. */
  spotIn(look: Look): Spot {
    const { spot, search } = this.#selection;
    // The pick may have been made in another model.
    const exists = spot && look.layers[spot.layer]?.attention[spot.head ?? 0];
    const pinned = exists ? spot : search === undefined ? this.#authorsSpot : undefined;
    return pinned ?? ranked(look, this.searchIn(look))[0];
  }

  /** The reader's pick, or else the token that comes next in the text, or at its end the model's favourite. */
  followedIn({ tokens, position, layers }: Look): Token {
    const { followed } = this.#selection;
    const guesses =
      followed === undefined ? [] : layers.flatMap(({ top }) => top.find(({ id }) => id === followed) ?? []);
    return guesses[0] ?? tokens[position + 1] ?? layers[layers.length - 1].top[0];
  }

  /** Takes in the explorer's text, and turns to where its selected token was chosen. */
  along({ steps, cursor }: Run): this {
    const known = this.#generated;
    if (cursor === known.cursor && (steps === known.steps || steps.length + known.steps.length === 0))
      return this;
    this.#generated = { steps, cursor };
    this.#probe(SETTLE_MS);
    return this;
  }

  openOn(opening: Opening): this {
    if (JSON.stringify(opening) === JSON.stringify(this.#opening)) return this;
    this.#opening = opening;
    if (!this.failed || !this.hasLayers) this.error = undefined;
    this.#open();
    return this;
  }

  select(position: number): void {
    this.#change({ position, followed: undefined });
  }

  pick(spot: Spot): void {
    this.#change({ spot });
  }

  find(search: Search): void {
    this.#change({ search, spot: undefined });
  }

  follow({ id }: Token): void {
    this.#change({ followed: id });
  }

  turnTo(panel: Panel): void {
    this.#change({ panel });
  }

  unfold(unfolded: boolean): void {
    this.unfolded = unfolded;
    this.notify();
  }

  protected override restart(): void {
    const { model } = this.context.models;
    if (model !== this.#model) this.look = this.#authorsSpot = undefined;
    this.#model = model;
    this.#promptTokens = undefined;
    this.#generated = { steps: [], cursor: 0 };
    this.#probe(this.look ? SETTLE_MS : 0);
  }

  protected override adjust(): void {
    if (this.#selection.position !== this.#probed) this.#probe(0);
  }

  /** Changes with an edit of the prompt or a move of the explorer's selection, and is the same when a link replays. */
  get #text(): string {
    return `${this.settings.prompt.length}x${this.#generated.cursor}`;
  }

  get #selection(): Selection {
    return parseSelection(this.settings.selection, this.#text);
  }

  #change(change: Selection): void {
    this.context.setup.change({ selection: printSelection({ ...this.#selection, ...change }, this.#text) });
  }

  #open(): void {
    this.only = this.#authorsSpot = undefined;
    try {
      this.only = parsePanel(this.#opening);
      // The author's head is one of the full model's, and means nothing in a starter.
      if (this.look && !this.context.models.standsIn) this.#authorsSpot = parseSpot(this.#opening, this.look);
    } catch (thrown) {
      this.error = toError(thrown);
    }
  }

  #probe(delay: number): void {
    const { prompt } = this.settings;
    this.#probed = this.#selection.position;
    if (!this.hasLayers) {
      this.#open();
      return;
    }
    void this.redo(async (model, signal) => {
      checkLength(prompt);
      await pause(delay, signal);
      const promptTokens =
        this.#promptTokens ?? (await read(model, prompt, signal, async ({ tokens }) => tokens));
      signal.throwIfAborted();
      this.#promptTokens = promptTokens;
      const tokens = [...promptTokens, ...this.#generated.steps];
      const position = Math.min(
        this.#probed ?? promptTokens.length + this.#generated.cursor - 1,
        tokens.length - 1,
      );
      const ids = tokens.map(({ id }) => id);
      const { layers } = await read(model, ids, signal, (session) =>
        session.internals({ position, top: LISTED, signal }),
      );
      signal.throwIfAborted();
      const named = <T extends Token>(all: readonly T[]): T[] =>
        all.map((token) => described(this.context, token));
      this.look = {
        tokens: named(tokens),
        position,
        layers: layers.map((layer) => ({ ...layer, top: named(layer.top) })),
      };
      this.#open();
    });
  }
}

/** The model keeps what it has read, so a session for each question costs little. */
async function read<T>(
  model: Model,
  text: string | number[],
  signal: AbortSignal,
  ask: (session: Session) => Promise<T>,
): Promise<T> {
  const session = await model.createSession(text, { signal });
  return ask(session).finally(() => session.dispose());
}
