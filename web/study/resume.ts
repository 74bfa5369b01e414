// Checks a saved study, and carries its finished work into a new one.
import { versionFault } from "../shared/format-version.ts";
import { isRecord } from "../shared/json.ts";
import { invalid } from "./checks.ts";
import type { Row, Study } from "./types.ts";

const isNumber = (value: unknown): boolean => typeof value === "number";

function isListOf(value: unknown, holds: (item: Record<string, unknown>) => boolean): boolean {
  return Array.isArray(value) && value.every((item) => isRecord(item) && holds(item));
}

function isSample({ text, ids, ended, logprob }: Record<string, unknown>): boolean {
  const hasIds = Array.isArray(ids) && ids.every(isNumber);
  return (
    hasIds &&
    typeof text === "string" &&
    typeof ended === "boolean" &&
    (logprob === null || isNumber(logprob))
  );
}

function isCalibration(value: unknown): boolean {
  return (
    isRecord(value) &&
    isRecord(value.heldOut) &&
    isListOf(value.conformal, (bin) => isNumber(bin.maxEntropy) && isNumber(bin.topP)) &&
    isListOf(value.heldOutByBin, (bin) => isNumber(bin.positions))
  );
}

/** `refuse` makes the error from a reason, such as "it is damaged". */
export function parseStudy(saved: unknown, refuse: (reason: string) => Error): Study {
  if (!isRecord(saved) || saved.format !== "nextword-study") throw refuse("it is not a saved study");
  const fault = versionFault(saved.version, 1);
  if (fault) throw refuse(fault);
  const { model, prompts, rows, calibration } = saved;
  const isWhole =
    isRecord(model) &&
    Array.isArray(prompts) &&
    (calibration === undefined || isCalibration(calibration)) &&
    isListOf(
      rows,
      ({ name, samples, batches }) =>
        typeof name === "string" &&
        isListOf(samples, isSample) &&
        (samples as unknown[]).length <= prompts.length &&
        isListOf(batches, ({ tokens, seconds }) => isNumber(tokens) && isNumber(seconds)),
    );
  if (!isWhole) throw refuse("it is damaged");
  return saved as unknown as Study;
}

function cannotResume(reason: string): Error {
  return invalid(`The study cannot be resumed: ${reason}.`);
}

/** The saved study, if it continued the same prompts in the same way as `fresh` will. */
export function checkSaved(value: unknown, fresh: Study, coverage: number | undefined): Study {
  const saved = parseStudy(value, cannotResume);
  if (saved.model.fingerprint !== fresh.model.fingerprint) throw cannotResume("it used another model");
  if (saved.textChecksum !== fresh.textChecksum) throw cannotResume("it used another text");
  const pairs = {
    samples: [saved.prompts.length, fresh.prompts.length],
    promptTokens: [saved.promptTokens, fresh.promptTokens],
    maxTokens: [saved.maxTokens, fresh.maxTokens],
    seed: [saved.seed, fresh.seed],
    coverage: [saved.calibration?.coverage ?? coverage, coverage],
  };
  for (const [name, [before, now]] of Object.entries(pairs)) {
    if (before !== now)
      throw cannotResume(`its ${name} was ${JSON.stringify(before) ?? "absent"}, not ${now ?? "absent"}`);
  }
  if (fresh.prompts.some((prompt, i) => prompt !== saved.prompts[i]))
    throw cannotResume("it used other prompts");
  return saved;
}

/** Tells settings apart, whatever their names and the order of their options. */
export function keyOf({ setting }: Pick<Row, "setting">): string {
  if (!setting) return "human";
  const options = Object.entries(setting).filter(([name, value]) => name !== "name" && value !== undefined);
  return JSON.stringify(options.sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Refuses to drop finished work, since the result is likely to be saved over it. */
export function carryOver(saved: readonly Row[], rows: readonly Row[]): void {
  for (const before of saved.filter(({ samples }) => samples.length > 0)) {
    const row = rows.find((candidate) => keyOf(candidate) === keyOf(before));
    if (!row) throw cannotResume(`it has results for "${before.name}", which is not among the settings`);
    row.samples = [...before.samples];
    row.batches = [...before.batches];
  }
}
