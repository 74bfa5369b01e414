import type { Engine, Generation } from "#core";
import { nextTurn } from "../platform.ts";
import type { WireStep } from "../protocol.ts";
import { hasUnread } from "./inbox.ts";
import { unwrap } from "./unwrap.ts";

/** About how long a pass may keep messages, and so aborts and new calls, waiting. */
const SLICE_MS = 50;
/** The prefill kernels take tokens in pairs, and lose much of their speed on few. */
const TOKEN_STEP = 4;
const MIN_TOKENS = 8;
const MAX_TOKENS = 128;
/**
 * After a pass the processor's caches are cold, so a turn of the event loop or a message costs a tenth of a step.
 * A lone text therefore stays in the core for as long as a film shows one frame, or until a message waits.
 */
const HURRY_MS = 32;
const MAX_HURRIED_PASSES = 32;
/** A pass serves at most MAX_TOKENS texts. To ask thousands after each whether it was their turn would be quadratic. */
const MAX_WOKEN = 4 * MAX_TOKENS;
/** So long a pass waits for calls whose logits are with a quick `processLogits`, or they would miss every other one. */
const GRACE_MS = 5;

interface Waiting<Started, Progress> {
  signal: AbortSignal;
  /** Makes further progress after each `advance`, in the same turn. */
  hurry?: ((job: Started) => Progress[]) | undefined;
  /** In place of the job's own. */
  advance?: ((job: Started) => Promise<Progress | Error>) | undefined;
}

/** Work in the core that takes many passes. */
interface Job<Progress> {
  done(): boolean;
  prepare(): boolean | Error;
  advance(): Progress | Error;
  delete(): void;
}

interface Lane {
  engine: Engine;
  budget: number;
}

/** Runs forward passes while any session waits for one, and lets messages in between them. */
export class Scheduler {
  readonly #lanes: Lane[];
  readonly #expected = new Set<Promise<unknown>>();
  readonly #waiters: ((pass: Promise<void>) => void)[] = [];
  #pass: Promise<void> | undefined;
  #passStart = 0;
  #tokensInPass = 0;
  #lastStepped: object | undefined;

  constructor(engines: readonly Engine[]) {
    this.#lanes = engines.map((engine) => ({ engine, budget: 2 * MIN_TOKENS }));
  }

  /** `ready` must also ask for what is missing, as Session::Request does. */
  async until(ready: () => boolean | Error, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    while (!unwrap(ready())) {
      await this.#afterPass();
      signal.throwIfAborted();
    }
  }

  /** Drives a job to its end, and deletes it. */
  async run<Started extends Job<Progress>, Progress, Result>(
    started: Started | Error,
    { signal, hurry, advance }: Waiting<Started, Progress>,
    finish: (job: Started, progress: Progress[]) => Result,
    onProgress?: (progress: Progress) => void,
  ): Promise<Result> {
    const job = unwrap(started);
    const all: Progress[] = [];
    try {
      while (!job.done()) {
        await this.until(() => job.prepare(), signal);
        const first = unwrap(advance ? await advance(job) : job.advance());
        for (const progress of [first, ...(hurry?.(job) ?? [])]) {
          all.push(progress);
          onProgress?.(progress);
        }
      }
      return finish(job, all);
    } finally {
      job.delete();
    }
  }

  /** The steps that a text can take before messages must be let in, if nobody else waits for the model. */
  hurry(generation: Generation): WireStep[] {
    if (!this.#isIdle()) return [];
    const { budget } = this.#lanes.at(-1) as Lane;
    const end = this.#passStart + HURRY_MS;
    let passes = MAX_HURRIED_PASSES;
    return generation.advanceAlone(budget, () => passes-- > 0 && performance.now() < end && !hasUnread());
  }

  /** Whether the last step that was sent was of this text too. */
  steppedLast(text: object): boolean {
    return text === this.#lastStepped;
  }

  /** Holds the next pass back for a moment, until `answer` lets another session join it. */
  expect(answer: Promise<unknown>): void {
    this.#expected.add(answer);
    void Promise.allSettled([answer]).then(() => this.#expected.delete(answer));
  }

  /** Starts on work that nobody awaits yet. Whoever comes to await it meets any failure. */
  wake(): void {
    if (this.#pass || (this.#waiters.length === 0 && !this.#lanes.some(({ engine }) => engine.busy())))
      return;
    const pass: Promise<void> = this.#gather().then(() => {
      this.#pass = undefined;
      for (const resume of this.#waiters.splice(0, MAX_WOKEN)) resume(pass);
      this.#runPass();
    });
    this.#pass = pass;
    pass.catch(() => undefined);
  }

  /**
   * Like wake, once a step of `text` has been sent. The request for that step took a turn already, so a text that
   * has the model to itself needs no other. Two texts that take turns must wait, or they would never share a pass.
   */
  goOn(text: object): void {
    const again = this.steppedLast(text);
    this.#lastStepped = text;
    if (again && this.#isIdle() && this.#tokensInPass === 1) this.#runPass();
    else this.wake();
  }

  #afterPass(): Promise<void> {
    return new Promise((resume) => {
      this.#waiters.push(resume);
      this.wake();
    });
  }

  async #gather(): Promise<void> {
    await nextTurn();
    if (this.#expected.size === 0) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    await new Promise((resolve) => {
      timer = setTimeout(resolve, GRACE_MS);
      void Promise.allSettled(this.#expected).then(resolve);
    });
    clearTimeout(timer);
    this.#expected.clear();
    // Those who were answered have yet to take their step.
    await nextTurn();
  }

  #isIdle(): boolean {
    return !this.#pass && this.#expected.size === 0;
  }

  #runPass(): void {
    this.#passStart = performance.now();
    this.#tokensInPass = 0;
    for (const lane of this.#lanes) {
      if (lane.engine.busy()) this.#tokensInPass += runTimed(lane);
    }
    this.wake();
  }
}

/** Sets the next pass's budget, and returns this one's tokens. Timing is safe here: logits do not depend on batches. */
function runTimed(lane: Lane): number {
  const start = performance.now();
  const tokens = lane.engine.runPass(lane.budget);
  // A short pass says little about the speed of a full one.
  if (2 * tokens <= lane.budget) return tokens;
  const fitting = Math.min((tokens * SLICE_MS) / (performance.now() - start), 2 * tokens, MAX_TOKENS);
  lane.budget = Math.max(Math.round(fitting / TOKEN_STEP) * TOKEN_STEP, MIN_TOKENS);
  return tokens;
}
