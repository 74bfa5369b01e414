import type { Abortable, BeamOptions, Sampling } from "nextword";

/** A way to decode. With `numBeams` it is a beam search, of which the best sequence counts. */
export type Setting = Omit<Sampling, "seed" | "topLogprobs"> &
  Pick<BeamOptions, "numBeams" | "lengthPenalty" | "earlyStopping"> & {
    /** The label of its row. By default it is made from the options. */
    name?: string;
  };

/**
 * How passages are taken from a text. Hard-wrapped lines are joined, runs of spaces become one, and Project
 * Gutenberg's notices are left out. The text is then split into equal parts, and each gives one passage from
 * its middle, starting with a sentence where there is room. So it needs `samples` × (`promptTokens` +
 * `maxTokens`) tokens, which may be 2^21 at most. A text of over 2^24 characters is split by its characters,
 * and only the middle of each part is read.
 */
export interface PassageOptions extends Abortable {
  /**
   * How many passages, up to 10,000. The default is as many as the text holds, up to 50 for a study and 100
   * for a calibration.
   */
  samples?: number;
  /** The length of a prompt; 32 by default. */
  promptTokens?: number;
  /** The length of a continuation; 200 by default. The model may end it sooner. */
  maxTokens?: number;
}

export interface StudyOptions extends PassageOptions {
  /**
   * Up to 256 ways to decode. The default is greedy, 4 beams, pure sampling, temperature 0.7, top-k 40 and
   * top-p 0.95. Each generates `samples` × `maxTokens` tokens, times its number of beams.
   */
  settings?: readonly Setting[];
  /** Also calibrates conformal top-p for this coverage, and adds it as a setting. */
  coverage?: number;
  /** Passage number i is continued with the seed `seed + i`. 0 by default. */
  seed?: number;
  /**
   * A study to go on with, as `onProgress` gave it or as parsed from its JSON. Settings may be added, and any
   * other change is refused.
   */
  resume?: unknown;
  /** Called after each batch, and awaited. `share` runs from 0 to 1, and `row` names the row that the batch was for. */
  onProgress?(progress: { share: number; row: string; study: Study }): void | Promise<void>;
}

export interface CalibrationOptions extends PassageOptions {
  /** The wanted share of positions at which the nucleus holds the text's own next token. */
  coverage: number;
  /** How many bins of entropy; 10 by default, and at most 1,000. */
  bins?: number;
}

/**
 * A figure with its 95% confidence interval, which is absent where there is too little data. It is Wilson's
 * for repetition, and otherwise from a jackknife over up to 20 groups of texts, or of batches for speed.
 */
export interface Estimate {
  value: number;
  interval?: [low: number, high: number];
}

/** A figure is absent where it is not a finite number, as the perplexity of an impossible text is. */
export interface Metrics {
  /**
   * The exponential of the mean surprise per token, over all continuations, under the model itself whatever
   * the setting.
   */
  perplexity?: Estimate;
  /** The percentage of texts that end with a phrase of two or more tokens, three times over. */
  repetition?: Estimate;
  /**
   * 100 times the product, for n = 2, 3 and 4, of the share of word n-grams that are new to their text. Words
   * are what lies between spaces. In Chinese, Japanese, Thai, Lao, Khmer, Burmese and Tibetan, each character
   * with its marks counts as a word, since dictionaries of words differ between JavaScript engines. So
   * compare it only within a language.
   */
  diversity?: Estimate;
  /**
   * The mean BLEU-4 of each text against all the others, over token ids, as NLTK computes it with smoothing
   * method 1. It rises with the number of texts, so compare it only within a study.
   */
  selfBleu?: Estimate;
  /**
   * Minus the slope of a token's log count on its log rank, over the 5,000 commonest tokens. It also depends
   * on the amount of text.
   */
  zipf?: Estimate;
  /**
   * Tokens of finished text per second, with the prompts' time included, and about 16 sequences in a batch.
   */
  tokensPerSecond?: Estimate;
}

/** One continuation. */
export interface Sample {
  text: string;
  /** Without the end token. */
  ids: number[];
  /** Whether the model ended the text. The end token then counts in `logprob`. */
  ended: boolean;
  /** Null for a text of chance 0, since JSON has no infinity. */
  logprob: number | null;
}

export interface Batch {
  tokens: number;
  seconds: number;
}

export interface Row {
  name: string;
  /** Absent for the text's own continuations. */
  setting?: Setting;
  /** In the order of the prompts. */
  samples: Sample[];
  batches: Batch[];
  /** Present once there is a sample for every prompt. */
  metrics?: Metrics;
}

/** The share of held-out positions at which the nucleus holds the text's own next token. */
export interface Coverage {
  positions: number;
  conformal?: Estimate;
  /** For plain top-p, with p set to the wanted coverage. */
  topP?: Estimate;
}

export interface Calibration {
  coverage: number;
  /** The value for the sampler's `conformal` option. */
  conformal: { maxEntropy: number; topP: number }[];
  /** How many positions it was calibrated on. */
  positions: number;
  heldOut: Coverage;
  /** One for each bin of `conformal`. */
  heldOutByBin: Coverage[];
}

/** Plain data that JSON keeps as it is. */
export interface Study {
  format: "nextword-study";
  version: 1;
  model: { name: string; quantization: string; fingerprint: string };
  textChecksum: number;
  promptTokens: number;
  maxTokens: number;
  seed: number;
  prompts: string[];
  /** The text's own continuations, then each setting. */
  rows: Row[];
  calibration?: Calibration;
}
