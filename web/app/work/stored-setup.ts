import * as z from "zod/mini";
import { DEFAULTS, parseSettings, SETTING_KEYS, type Settings } from "../../elements/state/settings.ts";
import type { Setup } from "../../elements/state/setup.ts";

/** Only what differs from the defaults is stored. */
export function changedSettings(settings: Settings): Partial<Settings> {
  const changed = SETTING_KEYS.filter((key) => settings[key] !== DEFAULTS[key]);
  return Object.fromEntries(changed.map((key) => [key, settings[key]]));
}

export const SETTINGS = z.pipe(
  z.record(z.string(), z.union([z.string(), z.number()])),
  z.transform((stored) => parseSettings((key) => stored[key])),
);

export type StoredSetup = Pick<Setup, "settings" | "round">;

export const STORED_SETUP = z.object({
  settings: SETTINGS,
  round: z.optional(z.object({ inputs: z.string(), number: z.int().check(z.positive()) })),
});

/** What to store as JSON. */
export function printSetup({ settings, round }: StoredSetup): object {
  return {
    settings: changedSettings(settings),
    round: round && { inputs: round.inputs, number: round.number },
  };
}
