import type { Engine } from "#core";
import { nextTurn } from "../platform.ts";
import { unwrap } from "./unwrap.ts";

/** About how long a pass may keep messages, and so aborts and new calls, waiting. */
const SLICE_MS = 50;
/** The prefill kernels take tokens in pairs, and lose much of their speed on few. */
const TOKEN_STEP = 4;
const MIN_TOKENS = 8;
const MAX_TOKENS = 128;

/** Work in the core that takes many passes. */
interface Job<Progress> {
  done(): boolean;
  prepare(): boolean | Error;
  advance(): Progress | Error;
  delete(): void;
}

/** Runs forward passes while any session waits for one, and lets messages in between them. */
export class Scheduler {
  readonly #lanes: { engine: Engine; budget: number }[];
  #pass: Promise<void> | undefined;

  constructor(engines: readonly Engine[]) {
    this.#lanes = engines.map((engine) => ({ engine, budget: 2 * MIN_TOKENS }));
  }

  /** `ready` must also ask for what is missing, as Session::Request does. */
  async until(ready: () => boolean | Error, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    while (!unwrap(ready())) {
      await this.#nextPass();
      signal.throwIfAborted();
    }
  }

  /** Drives a job to its end, and deletes it. */
  async run<Started extends Job<Progress>, Progress, Result>(
    started: Started | Error,
    { signal }: { signal: AbortSignal },
    finish: (job: Started, progress: Progress[]) => Result,
    onProgress?: (progress: Progress) => void,
  ): Promise<Result> {
    const job = unwrap(started);
    const all: Progress[] = [];
    try {
      while (!job.done()) {
        await this.until(() => job.prepare(), signal);
        const progress = unwrap(job.advance());
        all.push(progress);
        onProgress?.(progress);
      }
      return finish(job, all);
    } finally {
      job.delete();
    }
  }

  /** Starts on work that nobody awaits yet. Whoever comes to await it meets any failure. */
  wake(): void {
    if (this.#lanes.some(({ engine }) => engine.busy())) this.#nextPass().catch(() => undefined);
  }

  #nextPass(): Promise<void> {
    this.#pass ??= nextTurn().then(() => {
      this.#pass = undefined;
      for (const lane of this.#lanes) {
        if (lane.engine.busy()) lane.budget = runTimed(lane.engine, lane.budget);
      }
      this.wake();
    });
    return this.#pass;
  }
}

/** Returns how many tokens the next pass should take. Timing is safe here: logits do not depend on batches. */
function runTimed(engine: Engine, budget: number): number {
  const start = performance.now();
  if (engine.runPass(budget) < budget) return budget;
  const fitting = Math.min((budget * SLICE_MS) / (performance.now() - start), 2 * budget, MAX_TOKENS);
  return Math.max(Math.round(fitting / TOKEN_STEP) * TOKEN_STEP, MIN_TOKENS);
}
