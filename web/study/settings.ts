import { type Model, NextwordError, type Result } from "nextword";
import { isRecord } from "../shared/json.ts";
import { invalid } from "./checks.ts";
import type { Setting } from "./types.ts";

export const DEFAULT_SETTINGS: readonly Setting[] = [
  { temperature: 0 },
  { numBeams: 4 },
  {},
  { temperature: 0.7 },
  { topK: 40 },
  { topP: 0.95 },
];

const MAX_SETTINGS = 256;

interface Run {
  maxTokens: number;
  seed: number;
  signal?: AbortSignal | undefined;
}

export function nameOf({ name, ...options }: Setting): string {
  const parts = Object.entries(options).map(([option, value]) => {
    if (option === "temperature" && value === 0) return "greedy";
    if (option === "numBeams") return `beam ${value}`;
    const label = option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return typeof value === "object" ? label : `${label} ${value}`;
  });
  return name ?? (parts.join(", ") || "pure sampling");
}

export async function decode(model: Model, prompt: string, setting: Setting, run: Run): Promise<Result> {
  // A study keeps no lists of likely tokens, and a batch of long ones would fill the memory.
  const { name: _name, topLogprobs: _lists, ...options } = setting as Setting & { topLogprobs?: number };
  if (options.numBeams === undefined) return model.generate(prompt, { ...options, ...run });
  const [best] = await model.beamSearch(prompt, { ...options, maxTokens: run.maxTokens, signal: run.signal });
  return best as Result;
}

/** Tries each setting on one token, so that a mistake in the last does not show only after the others have run. */
export async function checkSettings(
  model: Model,
  settings: readonly Setting[],
  prompt: string,
  signal?: AbortSignal,
): Promise<void> {
  if (!Array.isArray(settings)) throw invalid("settings must be a list.");
  if (settings.length > MAX_SETTINGS)
    throw invalid(`settings has ${settings.length} entries; the limit is ${MAX_SETTINGS}.`);
  for (const setting of settings) {
    if (!isRecord(setting)) throw invalid("Each of settings must be an object.");
    if (!["string", "undefined"].includes(typeof setting.name))
      throw invalid("A setting's name must be text.");
    const shared = ["maxTokens", "seed", "signal"].find((option) => option in setting);
    if (shared) throw invalid(`${shared} applies to the whole study, not to one setting.`);
    await decode(model, prompt, setting, { maxTokens: 1, seed: 0, signal }).catch((error: unknown) => {
      if (!(error instanceof NextwordError) || error.code !== "invalid-argument") throw error;
      throw invalid(`In the setting "${nameOf(setting)}": ${error.message}`);
    });
  }
}
