import type { Model } from "nextword";
import * as z from "zod/mini";
import { plural } from "../../elements/format.ts";
import { Job } from "../../elements/state/job.ts";
import type { ModelChoice } from "../../elements/state/model-choice.ts";
import { Setup } from "../../elements/state/setup.ts";
import { measure } from "../../study/metrics.ts";
import { unfinishedRows } from "../../study/notes.ts";
import { checksum } from "../../study/passages.ts";
import { parseStudy } from "../../study/resume.ts";
import { study } from "../../study/study.ts";
import { cleanProse } from "../../study/text.ts";
import type { Study, StudyOptions } from "../../study/types.ts";
import { Collection, type Dated } from "../work/collection.ts";
import { Draft, plainText } from "../work/draft.ts";
import { work } from "../work/work.ts";

/** Small enough to take about a minute on a laptop. */
export const SMALL_STUDY = {
  samples: 8,
  promptTokens: 16,
  maxTokens: 64,
  settings: [{ temperature: 0 }, { numBeams: 4 }, {}, { topK: 40 }, { topP: 0.95 }],
} as const satisfies StudyOptions;

export interface KeptStudy extends Dated {
  /** The model's name on this page, which its file may lack. */
  model: string;
  study: Study;
  /** What an unfinished study goes on with, whatever the field holds by then. Version 1 has none. */
  text?: string;
}

/** A longer text is not kept with its study, since a book would fill storage a second time. */
const LONGEST_KEPT_TEXT = 200_000;

const kept = z.object({
  changed: z.number(),
  model: z.string(),
  study: z.unknown(),
  text: z.optional(z.string()),
});

const STUDY = work.define<KeptStudy>({
  name: "study",
  version: 2,
  label: "Studies",
  merge: "beside",
  parse(text) {
    const { study, ...rest } = kept.parse(JSON.parse(text));
    return { ...rest, study: parseStudy(study, Error) };
  },
});

const TEXT = plainText("study-text", "Text to study");

/** A short text gives fewer passages. The library's own complaint names options that the page lacks. */
async function passagesIn(model: Model, text: string): Promise<number> {
  const { length } = await model.tokenize(cleanProse(text));
  const passage = SMALL_STUDY.promptTokens + SMALL_STUDY.maxTokens;
  const { contextLength } = model.info;
  if (contextLength <= passage)
    throw new Error(
      `This model reads only ${contextLength} tokens at once, and a study needs more than ${passage}.`,
    );
  if (length < 2 * passage) {
    throw new Error(
      `This text has ${plural(length, "token")}, and a study needs ${2 * passage}. Give more text.`,
    );
  }
  return Math.min(SMALL_STUDY.samples, Math.floor(length / passage));
}

/** The options that go on with a study, also one that the command began. */
function resuming(saved: Study): StudyOptions {
  const { prompts, promptTokens, maxTokens, seed, calibration, rows } = saved;
  // A calibration adds the last row by itself.
  const settings = rows.slice(0, calibration && -1).flatMap(({ setting }) => setting ?? []);
  const coverage = calibration?.coverage;
  return { samples: prompts.length, promptTokens, maxTokens, seed, settings, coverage, resume: saved };
}

/** The figures are made anew, so that none comes unchecked from a file. */
function readSaved(json: string): Study {
  const refuse = (reason: string): Error => new Error(`${reason[0].toUpperCase()}${reason.slice(1)}.`);
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw refuse("it is not whole JSON");
  }
  const saved = parseStudy(value, refuse);
  for (const row of saved.rows) {
    const finished = row.samples.length === saved.prompts.length;
    row.metrics = finished ? measure(row.samples, row.batches) : undefined;
  }
  return saved;
}

/** Studies of the reader's text. A study's rows fill in as they are measured. */
export class SmallStudy extends Job {
  readonly studies = new Collection(STUDY, this);
  readonly text = new Draft(TEXT);
  /** Set once the run has its first results. Until then, the open study is an earlier one. */
  progress?: { share: number; row?: string };
  #summed?: { text: string; sum: number };

  constructor(models: ModelChoice) {
    super({ models, setup: new Setup() });
  }

  /** What the open study needs before it can go on. */
  get lacks(): ("model" | "text")[] {
    const kept = this.studies.value;
    const hasModel = kept?.study.model.fingerprint === this.context.models.model?.info.fingerprint;
    const hasText = kept?.text !== undefined || kept?.study.textChecksum === this.#checksumOfField();
    return [hasModel ? [] : (["model"] as const), hasText ? [] : (["text"] as const)].flat();
  }

  get resumable(): boolean {
    const kept = this.studies.value;
    return kept !== undefined && unfinishedRows(kept.study).length > 0 && this.lacks.length === 0;
  }

  run(): Promise<void> {
    const { text } = this.text;
    return this.#measure(text, async (model) => ({ ...SMALL_STUDY, samples: await passagesIn(model, text) }));
  }

  /** Goes on with the open study. */
  async continue(): Promise<void> {
    const kept = this.studies.value;
    if (kept) await this.#measure(kept.text ?? this.text.text, async () => resuming(kept.study));
  }

  /** Opens the text of a file from "Save as JSON" or from the command. Throws if it is no study. */
  openSaved(json: string): void {
    const saved = readSaved(json);
    this.interrupt();
    this.studies.add({ model: String(saved.model.name || "an unnamed model"), study: saved });
  }

  #checksumOfField(): number {
    const { text } = this.text;
    if (this.#summed?.text !== text) this.#summed = { text, sum: checksum(cleanProse(text)) };
    return this.#summed.sum;
  }

  #measure(text: string, optionsFor: (model: Model) => Promise<StudyOptions>): Promise<void> {
    return this.perform(async (model, signal) => {
      const { name } = this.context.models.current;
      this.progress = undefined;
      const options = await optionsFor(model);
      const onProgress: StudyOptions["onProgress"] = ({ share, study: soFar }) => {
        signal.throwIfAborted();
        const keepsText = unfinishedRows(soFar).length > 0 && text.length <= LONGEST_KEPT_TEXT;
        const content = { model: name, study: structuredClone(soFar), text: keepsText ? text : undefined };
        if (this.progress || options.resume) this.studies.write(content);
        else this.studies.add(content);
        this.progress = { share, row: unfinishedRows(soFar)[0]?.name };
        this.notify();
      };
      await study(model, text, { ...options, signal, onProgress });
    });
  }
}
