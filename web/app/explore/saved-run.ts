import * as z from "zod/mini";
import { TOY } from "../../elements/state/model-choice.ts";
import { parseSettings, type Settings } from "../../elements/state/settings.ts";
import { toError } from "../../elements/state/store.ts";
import { versionFault } from "../../shared/format-version.ts";
import { isAddress } from "./link.ts";
import type { Replay } from "./replay.ts";
import { MODEL_IDENTITY } from "./stored-shelf.ts";

const VERSION = 1;
/** A run of 2,000 tokens takes about 250 KB. */
const MOST_BYTES = 10e6;

const ID = z.int().check(z.nonnegative());
const HEADER = z.object({ format: z.literal("nextword-run"), version: z.optional(z.unknown()) });
const OPTIONS = z.looseObject({
  order: z.optional(z.array(z.string())),
  dry: z.optional(z.object({ multiplier: z.number(), base: z.number(), allowedLength: z.number() })),
  constraint: z.optional(
    z.object({
      choices: z.optional(z.array(z.string())),
      regex: z.optional(z.string()),
      jsonSchema: z.optional(z.unknown()),
    }),
  ),
});
const SAVED_RUN = z.object({
  model: MODEL_IDENTITY,
  prompt: z.string(),
  options: OPTIONS,
  text: z.string(),
  tokens: z.array(z.object({ id: ID })),
  branches: z.array(z.array(ID)),
});

/** The inverse of `samplingOptions` and `constraintOptions`. */
function settingsOf(
  prompt: string,
  { order, dry, constraint, ...numbers }: z.infer<typeof OPTIONS>,
): Settings {
  const given: Record<string, unknown> = {
    ...numbers,
    ...constraint,
    prompt,
    order: order?.at(-1) === "temperature" ? "temperature-last" : undefined,
    dry: dry?.multiplier,
    dryBase: dry?.base,
    dryAllowedLength: dry?.allowedLength,
  };
  return parseSettings((key) => given[key]);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (thrown) {
    throw new SyntaxError(`It is not valid JSON in UTF-8: ${toError(thrown).message}`);
  }
}

/** Reads a file from "Save as JSON". Throws if it is anything else. */
export async function readSavedRun(file: Blob): Promise<Replay> {
  if (file.size > MOST_BYTES) throw new RangeError(`A saved run has at most ${MOST_BYTES / 1e6} MB.`);
  const json = parseJson(await file.text());
  const header = HEADER.safeParse(json).data;
  if (!header) throw new TypeError("It is not a run from “Save as JSON”.");
  const fault = versionFault(header.version, VERSION);
  if (fault) throw new RangeError(`It is a saved run, but ${fault}.`);
  const { data, error } = SAVED_RUN.safeParse(json);
  if (!data) throw new TypeError(`Its field ${error.issues[0].path.join(".")} is missing or damaged.`);
  const { name, source, fingerprint } = data.model;
  if (source !== undefined && !isAddress(source)) {
    throw new RangeError("model.source must be a hub name or a web address.");
  }
  return {
    noun: "run",
    settings: settingsOf(data.prompt, data.options),
    model: name === TOY.name && !source ? { fingerprint } : data.model,
    script: { tokens: data.tokens.map(({ id }) => id), branches: data.branches },
    words: { tokens: data.text },
  };
}
