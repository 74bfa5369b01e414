import type { Beam, Result, Token } from "nextword";
import { wordsOf } from "../format.ts";
import { constraintSource } from "./constraint.ts";
import { Experiment, pace, pause, SETTLE_MS } from "./experiment.ts";
import { beamOptions, bounds, lengthPenaltyOf } from "./search.ts";
import { penaltyOptions } from "./settings.ts";

const LEVEL_MS = 380;
/** A deeper tree grows faster, and takes no longer than one of this depth. */
const UNHURRIED_LEVELS = 12;

/** A node of the tree, with the text that it ends. */
export interface Branch extends Beam {
  tokens: Token[];
  /** The log of the text's chance, less any penalties. Each step ranks by this. */
  total: number;
}

/** A beam search, level by level, and greedy decoding's text to set against it. */
export class BeamTree extends Experiment {
  /** Each step's candidates, best first, with only the nearest misses of those pruned. */
  levels: Branch[][] = [];
  /** How many levels the reader sees. */
  shown = 0;
  outcome?: { best: Result; greedy: Result };
  #growing = false;

  /** Whether the search has ended, and the reader sees all of it. */
  get complete(): boolean {
    return this.outcome !== undefined && this.shown === this.levels.length;
  }

  /** The finished texts, best score first. */
  get finished(): Branch[] {
    const done = this.levels.flat().filter(({ state }) => state === "done");
    done.sort((a, b) => b.score - a.score);
    if (!this.constrained) return done;
    // A likelier spelling of a text may finish after another has.
    const texts = done.map(({ tokens }) => wordsOf(tokens));
    return done.filter((_, rank) => texts.indexOf(texts[rank]) === rank);
  }

  get constrained(): boolean {
    return constraintSource(this.settings) !== undefined;
  }

  /** The setting that limits the search. Under a constraint it runs until its texts are whole, as Compare's does. */
  get limit(): "depth" | "maxTokens" {
    return this.constrained ? "maxTokens" : "depth";
  }

  /** The nodes on the way to the winner or, before the end, to the best candidate of the last level shown. */
  get leading(): Set<Branch> {
    const byId = new Map<number | undefined, Branch>(this.levels.flat().map((node) => [node.id, node]));
    const path = new Set<Branch>();
    let node: Branch | undefined = (this.complete && this.finished[0]) || this.levels[this.shown - 1]?.[0];
    while (node) {
      path.add(node);
      node = byId.get(node.parent);
    }
    return path;
  }

  show(count: number): void {
    this.#growing = false;
    this.shown = count;
    this.notify();
  }

  protected override inputs(): unknown {
    const { settings } = this;
    return [settings.prompt, settings[this.limit], constraintSource(settings), beamOptions(settings)];
  }

  protected override restart(): void {
    const levels: Branch[][] = [];
    this.levels = levels;
    this.shown = 0;
    this.outcome = undefined;
    this.#growing = true;
    void this.attempt(async (model, signal) => {
      await pause(SETTLE_MS, signal);
      const { prompt, beams } = this.settings;
      const lengthPenalty = lengthPenaltyOf(this.settings);
      const options = { ...(await bounds(model, this.settings, this.settings[this.limit], signal)), signal };
      const branch = (node: Beam): Branch => {
        const tokens = [...(levels.at(-1)?.find(({ id }) => id === node.parent)?.tokens ?? []), node.token];
        return { ...node, tokens, total: node.score * tokens.length ** lengthPenalty };
      };
      const onStep = (nodes: Beam[]): void => {
        const ranked = nodes.map(branch).sort((a, b) => b.total - a.total);
        levels.push(ranked.filter(({ state }, rank) => state !== "pruned" || rank < 2 * beams));
        if (levels.length === 1 && !signal.aborted) void this.#grow();
      };
      const [[best], greedy] = await Promise.all([
        model.beamSearch(prompt, { ...beamOptions(this.settings), ...options, onStep }),
        model.generate(prompt, { ...penaltyOptions(this.settings), ...options, temperature: 0 }),
      ]);
      if (best && !signal.aborted) this.outcome = { best, greedy };
    });
  }

  /** Reveals the levels at a pace that the eye can follow, however fast they arrive. */
  #grow(): Promise<void> {
    return this.attempt(async (_, signal) => {
      while (this.#growing && !this.complete && !(this.error && this.shown === this.levels.length)) {
        const delay = pace(LEVEL_MS * Math.min(1, UNHURRIED_LEVELS / this.levels.length));
        this.shown = Math.min(delay > 0 ? this.shown + 1 : Infinity, this.levels.length);
        this.notify();
        await pause(delay || SETTLE_MS, signal);
      }
    });
  }
}
