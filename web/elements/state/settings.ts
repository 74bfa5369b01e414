import type { Penalties, Sampling } from "nextword";

interface NumberSpec {
  /** Its name in attributes and links. */
  name: string;
  label: string;
  /** The value when none is given. For a sampler stage, it means "off". */
  initial: number;
  min: number;
  max: number;
  step: number;
  /** The largest value accepted, where that lies beyond the slider's end. */
  limit?: number;
}

function spec(name: string, label: string, initial: number, range: number[]): NumberSpec {
  const [min = 0, max = 1, step = 1, limit] = range;
  return { name, label, initial, min, max, step, limit };
}

/** Every number that a reader can set. Links depend on the names and initial values. */
export const NUMBERS = {
  temperature: spec("temperature", "Temperature", 1, [0, 3, 0.05, 100]),
  topNSigma: spec("top-n-sigma", "Top-nσ", 0, [0, 5, 0.1, 100]),
  topK: spec("top-k", "Top-k", 0, [0, 50, 1, 1e6]),
  topP: spec("top-p", "Top-p", 1, [0.01, 1, 0.01]),
  minP: spec("min-p", "Min-p", 0, [0, 1, 0.01]),
  typicalP: spec("typical-p", "Typical-p", 1, [0.01, 1, 0.01]),
  epsilonCutoff: spec("epsilon-cutoff", "Epsilon cutoff", 0, [0, 0.1, 0.001, 0.999]),
  etaCutoff: spec("eta-cutoff", "Eta cutoff", 0, [0, 0.1, 0.001, 0.999]),
  repetitionPenalty: spec("repetition-penalty", "Repetition penalty", 1, [1, 3, 0.05, 100]),
  frequencyPenalty: spec("frequency-penalty", "Frequency penalty", 0, [0, 2, 0.05, 100]),
  presencePenalty: spec("presence-penalty", "Presence penalty", 0, [0, 2, 0.05, 100]),
  dry: spec("dry", "DRY", 0, [0, 3, 0.05, 100]),
  dryBase: spec("dry-base", "DRY base", 1.75, [1, 4, 0.05, 100]),
  dryAllowedLength: spec("dry-allowed-length", "DRY allowed length", 2, [1, 10, 1, 100]),
  noRepeatNgramSize: spec("no-repeat-ngram-size", "No repeated n-gram", 0, [0, 8, 1, 100]),
  maxTokens: spec("max-tokens", "Tokens per run", 40, [1, 200, 1, 2000]),
  beams: spec("beams", "Beams", 3, [1, 8, 1, 16]),
  depth: spec("depth", "Length", 6, [1, 12, 1, 32]),
  lengthPenalty: spec("length-penalty", "Length penalty", 1, [0, 2, 0.1, 32]),
  seed: spec("seed", "Seed", 0, [0, 2 ** 32 - 1, 1]),
};
/** @hidden */
export type NumberKey = keyof typeof NUMBERS;
const NUMBER_KEYS = Object.keys(NUMBERS) as NumberKey[];

export const CUTS = ["topNSigma", "topK", "topP", "minP", "typicalP", "epsilonCutoff", "etaCutoff"] as const;
export const PENALTIES = [
  "repetitionPenalty",
  "frequencyPenalty",
  "presencePenalty",
  "dry",
  "noRepeatNgramSize",
] as const;
/** These shape the DRY stage, and do nothing while it is off. */
export const DRY_SHAPE = ["dryBase", "dryAllowedLength"] as const;

/** All that shapes the list from which a token is drawn. */
export const SAMPLER_KEYS = ["temperature", ...CUTS, ...PENALTIES, ...DRY_SHAPE, "order"] as const;

const CHOICES = {
  order: ["temperature-first", "temperature-last"],
  view: ["steps", "compare", "beams", "layers"],
  /** "auto" is the first kind that has a text. */
  constraint: ["auto", "none", "choices", "regex", "json-schema"],
  /** What is shown where there is room for only one stage, or one column of the comparison. */
  stage: ["scores", "constraint", "penalties", "temperature", "trim", "choose"],
  strategy: ["greedy", "sampling", "beams", "you"],
} as const;
/** @hidden */
type Choices = { -readonly [Key in keyof typeof CHOICES]: (typeof CHOICES)[Key][number] };

/**
 * What an author or a reader can set. The cuts, the penalties and `temperature` are the library's sampling
 * options, with the same defaults. The others are in this table, and in the list below it.
 *
 * | Setting | Default | Meaning |
 * | --- | --- | --- |
 * | `seed` | Random, or a recording's first | A whole number below 2³² |
 * | `dry`, `dry-base`, `dry-allowed-length` | 0, 1.75, 2 | The multiplier of the DRY penalty, and its shape |
 * | `order` | `temperature-first` | `temperature-last` puts temperature after the cuts. |
 * | `max-tokens` | 40 | The length of a compared text, and of one press of Generate |
 * | `beams` | 3 | The width of beam search, up to 16 |
 * | `depth` | 6 | The number of steps in the beam tree, up to 32 |
 * | `length-penalty` | 1 | A finished beam's score is its total divided by its length to this power. |
 * | `constraint` | `auto` | `choices`, `regex`, `json-schema` or `none`. `auto` is the first that has a text. |
 * | `view` | `steps` | The explorer's tab: `steps`, `compare`, `beams` or `layers` |
 * | `stage` | `choose` | Where only one fits: `scores`, `constraint`, `penalties`, `temperature`, `trim` or `choose` |
 * | `strategy` | `sampling` | Where only one column fits: `greedy`, `sampling`, `beams` or `you` |
 *
 * Under a constraint, the length penalty is 0, the beam tree goes on until its texts are whole, and `max-tokens`
 * counts the tokens beyond the shortest text that fits. Each text gets the model's own probability of writing it,
 * and an end that the constraint forces costs nothing. A table can write only the words that it lists.
 */
export interface Settings extends Record<NumberKey, number>, Choices {
  /** The text to continue; "The cat sat on the" by default. */
  prompt: string;
  /** The reader's own continuation, which the comparison scores. */
  continuation: string;
  /**
   * Choices between commas or line breaks. One that starts with a Latin letter or a digit gets a space before it,
   * unless the prompt ends in one. A JSON list, or an array as the property, is taken exactly as it is.
   */
  choices: string;
  /** A pattern without slashes or flags, which the whole new text must match. The property also takes a `RegExp`. */
  regex: string;
  /** A JSON schema. The property also takes an object. */
  jsonSchema: string;
  /**
   * What is selected in the layers, such as `panel-attention.token-4.layer-12.head-3`. The other parts are
   * `search`, the id of a guess to `follow`, and `text`, which ties picks of tokens to the text that they were
   * made in.
   */
  selection: string;
}
export type SettingKey = keyof Settings;

export const DEFAULTS: Readonly<Settings> = {
  prompt: "The cat sat on the",
  continuation: "",
  constraint: "auto",
  choices: "",
  regex: "",
  jsonSchema: "",
  selection: "",
  order: "temperature-first",
  view: "steps",
  stage: "choose",
  strategy: "sampling",
  ...(Object.fromEntries(NUMBER_KEYS.map((key) => [key, NUMBERS[key].initial])) as Record<NumberKey, number>),
};
export const SETTING_KEYS = Object.keys(DEFAULTS) as SettingKey[];

function isNumberKey(key: SettingKey): key is NumberKey {
  return key in NUMBERS;
}

export function settingName(key: SettingKey): string {
  if (key === "jsonSchema") return "json-schema";
  return isNumberKey(key) ? NUMBERS[key].name : key;
}

function parseNumber({ name, min, max, step, limit = max }: NumberSpec, text: string): number {
  const value = text.trim() === "" ? Number.NaN : Number(text);
  const whole = step === 1;
  if (value >= min && value <= limit && (!whole || Number.isInteger(value))) return value;
  const kind = whole ? "a whole number" : "a number";
  throw new RangeError(`${name} must be ${kind} from ${min} to ${limit}, not "${text}".`);
}

/** A property may hold a list of choices, a schema or a RegExp, where an attribute holds their text. */
function asText(value: unknown): string {
  if (!(value instanceof RegExp)) return typeof value === "object" ? JSON.stringify(value) : String(value);
  if (/[imsuv]/.test(value.flags)) throw new RangeError(`regex takes a pattern without flags, not ${value}.`);
  return value.source;
}

/** Reads one setting from an attribute, a property or a link. Throws if it is no valid value. */
export function parseSetting(key: SettingKey, value: unknown): Partial<Settings> {
  const text = asText(value);
  if (isNumberKey(key)) return { [key]: parseNumber(NUMBERS[key], text) };
  if (key in CHOICES) {
    const choices: readonly string[] = CHOICES[key as keyof Choices];
    if (!choices.includes(text)) {
      throw new RangeError(`${key} must be one of ${choices.join(", ")}, not "${text}".`);
    }
  }
  return { [key]: text };
}

/** Reads the settings that `read` finds. The rest take their defaults. */
export function parseSettings(read: (key: SettingKey) => unknown): Settings {
  const settings = { ...DEFAULTS };
  for (const key of SETTING_KEYS) {
    const value = read(key);
    if (value !== undefined) Object.assign(settings, parseSetting(key, value));
  }
  return settings;
}

/** Those of `keys` that are not at their initial value. */
export function keysOn(settings: Settings, keys: readonly NumberKey[]): NumberKey[] {
  return keys.filter((key) => settings[key] !== DEFAULTS[key]);
}

function switchedOn(settings: Settings, keys: readonly NumberKey[]): Record<string, number> {
  return Object.fromEntries(keysOn(settings, keys).map((key) => [key, settings[key]]));
}

export function penaltyOptions(settings: Settings): Penalties {
  const { dry: multiplier, ...others } = switchedOn(settings, PENALTIES);
  const { dryBase: base, dryAllowedLength: allowedLength } = settings;
  return multiplier ? { ...others, dry: { multiplier, base, allowedLength } } : others;
}

/** The library's options for these settings, without the stages that are off. */
export function samplingOptions(settings: Settings): Sampling {
  const options: Sampling = {
    ...penaltyOptions(settings),
    ...switchedOn(settings, ["temperature", ...CUTS]),
  };
  if (settings.order === "temperature-last") options.order = [...CUTS, "temperature"];
  return { ...options, seed: settings.seed };
}

/** The settings that a reader types, and which of the constraints applies. */
export type Typed = Pick<
  Settings,
  "prompt" | "continuation" | "constraint" | "choices" | "regex" | "jsonSchema"
>;

export function typedPart({ prompt, continuation, constraint, choices, regex, jsonSchema }: Typed): Typed {
  return { prompt, continuation, constraint, choices, regex, jsonSchema };
}

export function randomSeed(): number {
  return Math.floor(Math.random() * 1e6);
}

/** The seed `count` places after `seed`. */
export function laterSeed(seed: number, count: number): number {
  return (seed + count) >>> 0;
}
