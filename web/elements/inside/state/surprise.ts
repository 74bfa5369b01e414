import type { Model, Step, Token } from "nextword";
import { bits } from "../../format.ts";
import { Experiment, pause, SETTLE_MS } from "../../state/experiment.ts";
import { checkLength } from "./limit.ts";

const EXPECTED = 5;
/** Tokens scored in one call. A long text fills in from its start. */
const BATCH = 32;

/** What the model reads before any prompt: its BOS, if it has one. The other figures' sessions start with it too. */
async function leadIn(model: Model, signal: AbortSignal): Promise<number[]> {
  const session = await model.createSession("a", { signal });
  const ids = session.tokens.map(({ id }) => id);
  session.dispose();
  return ids.slice(0, ids.length - (await model.tokenize("a")).length);
}

/** The prompt's own tokens, each scored after those before it. */
export class Surprise extends Experiment {
  tokens: Token[] = [];
  /** How many of the tokens fit the model's context. */
  fitting = 0;
  done = false;
  /** One for each token after the first, as far as the model has read. */
  #steps: Step[] = [];
  #picked?: number;
  #reader?: { model: Model; lead: number[] };

  /** The reader's pick, or else the token whose surprise lies furthest above what was to be expected there. */
  get selected(): number {
    const excess = this.tokens.map((_, index) => {
      const step = this.scoreOf(index);
      return step ? bits(step) - step.entropy : -Infinity;
    });
    return this.#picked ?? Math.max(0, excess.indexOf(excess.reduce((a, b) => Math.max(a, b), -Infinity)));
  }

  /** How many tokens the model has read. */
  get read(): number {
    return Math.min(this.#steps.length + 1, this.tokens.length);
  }

  get scores(): Step[] {
    return this.tokens.flatMap((_, index) => this.scoreOf(index) ?? []);
  }

  /** The first token has no score, and neither has one after a text that a table has no row for. */
  scoreOf(index: number): Step | undefined {
    const step = this.#steps[index - 1];
    const { current, model } = this.context.models;
    const favourite = step?.topLogprobs[0];
    const rowless = current.isTable && favourite?.logprob === 0 && model?.info.eosIds.includes(favourite.id);
    return rowless ? undefined : step;
  }

  select(index: number): void {
    this.#picked = index;
    this.notify();
  }

  protected override restart(): void {
    const text = this.settings.prompt;
    this.done = false;
    if (this.#reader?.model !== this.context.models.model) this.#take([]);
    if (this.context.models.current.isRecording) return;
    void this.attempt(async (model, signal) => {
      checkLength(text);
      const typing = this.#reader?.model === model;
      const lead = (typing && this.#reader?.lead) || (await leadIn(model, signal));
      const tokens = await model.tokenize(text);
      signal.throwIfAborted();
      this.#reader = { model, lead };
      this.fitting = Math.min(tokens.length, model.info.contextLength - lead.length);
      this.#take(tokens);
      if (typing) await pause(SETTLE_MS, signal);
      await this.#score(model, lead, signal);
      this.done = true;
    });
  }

  /** An edit changes no score before it. */
  #take(tokens: Token[]): void {
    const changed = this.tokens.findIndex(({ id }, index) => id !== tokens[index]?.id);
    if (changed >= 0) this.#steps = this.#steps.slice(0, Math.max(0, changed - 1));
    this.tokens = tokens;
    this.#picked = undefined;
    this.notify();
  }

  async #score(model: Model, lead: number[], signal: AbortSignal): Promise<void> {
    const ids = this.tokens.slice(0, this.fitting).map(({ id }) => id);
    for (let from = this.#steps.length + 1; from < ids.length; from += BATCH) {
      const [before, batch] = [ids.slice(0, from), ids.slice(from, from + BATCH)];
      const { steps } = await model.score([...lead, ...before], batch, { topLogprobs: EXPECTED, signal });
      signal.throwIfAborted();
      this.#steps = [...this.#steps, ...steps];
      this.notify();
    }
  }
}
