import type { Token, Tokenizer } from "nextword";
import { Job } from "../../state/job.ts";
import { checkLength } from "./limit.ts";

export interface Split {
  text: string;
  tokens: Token[];
  characters: number;
  bytes: number;
}

const graphemes = new Intl.Segmenter();

function countCharacters(text: string): number {
  let count = 0;
  for (const _ of graphemes.segment(text)) count++;
  return count;
}

/** The prompt, as tokens. */
export class Splitting extends Job {
  split?: Split;
  selected = 0;
  showsBytes = false;
  #tokenizer?: Tokenizer;

  /** Whether a toy table does the splitting. */
  get byTable(): boolean {
    return !this.#tokenizer && this.context.models.current.isTable;
  }

  /** A recording splits only its own prompts as the model would. */
  get unrecorded(): boolean {
    const prompts = this.context.models.model?.info.recording?.prompts;
    return !this.#tokenizer && prompts?.includes(this.settings.prompt) === false;
  }

  /** Splits with this tokenizer, if there is one, in place of the model's. */
  prefer(tokenizer: Tokenizer | undefined): void {
    if (tokenizer === this.#tokenizer) return;
    this.#tokenizer = tokenizer;
    this.restart();
  }

  select(index: number): void {
    this.selected = index;
    this.notify();
  }

  showBytes(on: boolean): void {
    this.showsBytes = on;
    this.notify();
  }

  protected override restart(): void {
    const text = this.settings.prompt;
    void this.redo(async (model, signal) => {
      checkLength(text);
      const tokens = await (this.#tokenizer ?? model).tokenize(text);
      signal.throwIfAborted();
      const bytes = new TextEncoder().encode(text).length;
      this.split = { text, tokens, characters: countCharacters(text), bytes };
      if (this.selected >= tokens.length) this.selected = 0;
    });
  }
}
