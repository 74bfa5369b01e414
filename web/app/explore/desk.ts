import { DEFAULTS, type Settings } from "../../elements/state/settings.ts";
import type { Setup } from "../../elements/state/setup.ts";
import { type Shelf, typedIn } from "../../elements/state/shelf.ts";
import { onRestore } from "../work/saved-copy.ts";
import { printSetup, STORED_SETUP, type StoredSetup } from "../work/stored-setup.ts";
import { type WorkRecord, work } from "../work/work.ts";

const DESK = work.define<StoredSetup>({
  name: "explore",
  label: "Prompt and settings in Explore",
  version: 1,
  parse: (text) => STORED_SETUP.parse(JSON.parse(text)),
  print: (setup) => JSON.stringify(printSetup(setup)),
});

/**
 * Keeps the explorer's prompt and settings for the next visit. Tabs do not follow each other, since people compare
 * links side by side. The last to change is stored, and the prompt that it displaces goes on the shelf.
 */
export class Desk {
  readonly #setup: Setup;
  readonly #shelf: Shelf;
  readonly #opening: Readonly<Settings>;
  readonly #record: WorkRecord<StoredSetup>;
  /** What another tab has stored since this one did. */
  #others?: Settings;

  constructor(setup: Setup, shelf: Shelf, onErase: () => void) {
    this.#setup = setup;
    this.#shelf = shelf;
    this.#opening = setup.settings;
    this.#record = work.open(DESK, (stored) => {
      this.#others = stored?.settings;
      if (stored) return;
      setup.restore({ settings: this.#opening });
      onErase();
    });
    const { value } = this.#record;
    if (value) setup.restore(value);
    setup.subscribe(() => this.untouched || this.#save());
    onRestore(DESK, (copied) => {
      if (!this.untouched) return this.#shelve(copied.settings, setup.settings);
      setup.restore(copied);
      return true;
    });
  }

  get untouched(): boolean {
    return this.#setup.settings === this.#opening && !this.#setup.round;
  }

  #save(): void {
    const { settings, round } = this.#setup;
    this.#record.follow();
    if (this.#others) this.#shelve(this.#others, settings);
    this.#others = undefined;
    this.#record.write({ settings, round });
  }

  /** Takes the settings of a link, a file or an earlier text. */
  replace(settings: Settings): void {
    this.#shelve(this.#setup.settings, settings);
    this.#setup.change(settings);
  }

  /** Gives false if the prompt is at hand already. */
  #shelve(settings: Settings, successor: Settings): boolean {
    const held = [
      DEFAULTS,
      { ...DEFAULTS, prompt: "" },
      successor,
      ...this.#shelf.all.map((writing) => writing.settings),
    ];
    if (held.map(typedIn).includes(typedIn(settings))) return false;
    this.#shelf.keep({ model: {}, settings, tokens: [], cursor: 0, branches: [] });
    return true;
  }
}
