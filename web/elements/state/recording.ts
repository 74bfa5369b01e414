/** What the views need to know of a recording. */
import type { Model, Token } from "nextword";
import { formatCount } from "../format.ts";
import type { Context } from "./experiment.ts";

/** What to call a token whose spelling the recording lacks. It is undefined for any other. */
export function unspeltName({ models }: Context, { id }: Token): string | undefined {
  const rank = id - (models.model?.info.recording?.vocabSize ?? Infinity);
  return rank >= 0 ? `word ${formatCount(rank + 1)}` : undefined;
}

export function isUnrecorded(error: Error | undefined): boolean {
  return error !== undefined && "code" in error && error.code === "unrecorded";
}

/** Whether `next` is the model that `previous` is a recording of, so that a text can carry over. */
export function takesOver(previous: Model | undefined, next: Model | undefined): boolean {
  return next !== undefined && previous?.info.recording?.fingerprint === next.info.fingerprint;
}
