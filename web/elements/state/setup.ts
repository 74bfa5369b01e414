import type { Step } from "nextword";
import { DEFAULTS, randomSeed, type Settings } from "./settings.ts";
import { Store } from "./store.ts";

/** One continuation of the prompt, which grows until it is done. */
export interface Text {
  steps: readonly Step[];
  done: boolean;
  seed?: number;
}

/** The last press of "Run 8 times". Its number gives the seeds, so the texts can always be written again. */
export interface Round {
  /** The settings that it holds for. */
  inputs: string;
  number: number;
  written?: { fingerprint?: string; texts: Text[] };
}

/** The prompt and settings that a group of views has in common. */
export class Setup extends Store {
  settings: Readonly<Settings>;
  /** It is here because a comparison lasts only while it is on show. */
  round?: Round;

  constructor(initial: Partial<Settings> = {}) {
    super();
    this.settings = { ...DEFAULTS, seed: randomSeed(), ...initial };
  }

  change(patch: Partial<Settings>): void {
    this.settings = { ...this.settings, ...patch };
    this.notify();
  }

  restore({ settings, round }: Pick<Setup, "settings" | "round">): void {
    this.settings = settings;
    this.round = round;
    this.notify();
  }
}
