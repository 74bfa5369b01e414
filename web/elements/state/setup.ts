import { DEFAULTS, randomSeed, type Settings } from "./settings.ts";
import { Store } from "./store.ts";

/** The prompt and settings that a group of views has in common. */
export class Setup extends Store {
  settings: Readonly<Settings>;

  constructor(initial: Partial<Settings> = {}) {
    super();
    this.settings = { ...DEFAULTS, seed: randomSeed(), ...initial };
  }

  change(patch: Partial<Settings>): void {
    this.settings = { ...this.settings, ...patch };
    this.notify();
  }
}
