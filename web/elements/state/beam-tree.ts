import type { Beam, Result } from "nextword";
import { Experiment, pace, pause, SETTLE_MS } from "./experiment.ts";
import { penaltyOptions } from "./settings.ts";

const LEVEL_MS = 380;

/** A beam search, level by level, and greedy decoding's text to set against it. */
export class BeamTree extends Experiment {
  /** Each step's candidates, best first, with only the nearest misses of those pruned. */
  levels: Beam[][] = [];
  /** How many levels the reader sees. */
  shown = 0;
  outcome?: { best: Result; greedy: Result };
  #growing = false;

  /** The nodes on the way to the best candidate of the levels shown. */
  get leading(): Set<Beam> {
    const nodes = this.levels.slice(0, this.shown).flat();
    const byId = new Map<number | undefined, Beam>(nodes.map((node) => [node.id, node]));
    const finished = nodes.filter(({ state }) => state === "done").sort((a, b) => b.score - a.score);
    const complete = this.outcome && this.shown === this.levels.length;
    const path = new Set<Beam>();
    let node: Beam | undefined = (complete && finished[0]) || this.levels[this.shown - 1]?.[0];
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

  protected inputs(): unknown {
    const { prompt, beams, depth } = this.settings;
    return [prompt, beams, depth, penaltyOptions(this.settings)];
  }

  protected restart(): void {
    const levels: Beam[][] = [];
    this.levels = levels;
    this.shown = 0;
    this.outcome = undefined;
    this.#growing = true;
    void this.attempt(async (model, signal) => {
      await pause(SETTLE_MS, signal);
      const { prompt, beams, depth } = this.settings;
      const options = { ...penaltyOptions(this.settings), maxTokens: depth, signal };
      const onStep = (nodes: Beam[]): void => {
        const ranked = [...nodes].sort((a, b) => b.logprob - a.logprob);
        levels.push(ranked.filter(({ state }, rank) => state !== "pruned" || rank < 2 * beams));
        if (levels.length === 1 && !signal.aborted) void this.#grow();
      };
      const [[best], greedy] = await Promise.all([
        model.beamSearch(prompt, { ...options, numBeams: beams, onStep }),
        model.generate(prompt, { ...options, temperature: 0 }),
      ]);
      if (best && !signal.aborted) this.outcome = { best, greedy };
    });
  }

  /** Reveals the levels at a pace that the eye can follow, however fast they arrive. */
  #grow(): Promise<void> {
    return this.attempt(async (_, signal) => {
      while (this.#growing && !this.error && !(this.outcome && this.shown === this.levels.length)) {
        const delay = pace(LEVEL_MS);
        this.shown = Math.min(delay > 0 ? this.shown + 1 : Infinity, this.levels.length);
        this.notify();
        await pause(delay || SETTLE_MS, signal);
      }
    });
  }
}
