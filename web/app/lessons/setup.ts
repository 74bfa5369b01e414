import * as z from "zod/mini";
import { DEFAULTS, type Settings, type Typed, typedPart } from "../../elements/state/settings.ts";
import { Setup } from "../../elements/state/setup.ts";
import { typedIn } from "../../elements/state/shelf.ts";
import {
  changedSettings,
  printSetup,
  SETTINGS,
  STORED_SETUP,
  type StoredSetup,
} from "../work/stored-setup.ts";
import { work } from "../work/work.ts";

interface StoredLesson extends StoredSetup {
  /** Version 1 has none. */
  own?: Typed[];
}

const stored = z.extend(STORED_SETUP, { own: z.optional(z.array(SETTINGS)) });

const LESSON = work.define<StoredLesson>({
  name: "lesson",
  label: "Changes to lessons",
  version: 2,
  parse: (text) => stored.parse(JSON.parse(text)),
  print: ({ own = [], ...setup }) =>
    JSON.stringify({
      ...printSetup(setup),
      own: own.map((typed) => changedSettings({ ...DEFAULTS, ...typedPart(typed) })),
    }),
  merge: (present, copied) => ({
    ...present,
    own: distinct([...(present.own ?? []), copied.settings, ...(copied.own ?? [])], [present.settings]),
  }),
});

function distinct(texts: Typed[], known: Typed[]): Typed[] {
  const seen = new Set(known.map(typedIn));
  return texts.filter((typed) => !seen.has(typedIn(typed)) && seen.add(typedIn(typed)));
}

/** A lesson's settings as the reader left them, in step between tabs. */
export class LessonSetup extends Setup {
  readonly #opening = this.settings;
  readonly #examples: Settings[];
  #own: Typed[] = [];

  /** `examples` are what the lesson's buttons set. */
  constructor(number: number, initial: Partial<Settings>, examples: Partial<Settings>[]) {
    super(initial);
    this.#examples = [{}, ...examples].map((example) => ({ ...this.#opening, ...example }));
    let adopting = false;
    const adopt = (lesson: StoredLesson = { settings: this.#opening }): void => {
      adopting = true;
      this.#own = lesson.own ?? [];
      this.restore(lesson);
      adopting = false;
    };
    const record = work.open(LESSON, adopt, String(number));
    adopt(record.value);
    this.subscribe(() => {
      const { settings, round, own } = this;
      if (!adopting) record.write(this.changed ? { settings, round, own } : undefined);
    });
  }

  /** What the reader had typed when a button put another text in its place, the latest first. */
  get own(): Typed[] {
    return distinct(this.#own, [this.settings, ...this.#examples]);
  }

  get changed(): boolean {
    return this.settings !== this.#opening || this.round !== undefined;
  }

  /** As `change`, but what the reader has typed is kept in `own`. */
  replace(patch: Partial<Settings>): void {
    const own = [this.settings, ...this.own];
    this.#own = distinct(own, [{ ...this.settings, ...patch }]);
    this.change(patch);
  }

  reset(): void {
    this.#own = [];
    this.restore({ settings: this.#opening });
  }
}
