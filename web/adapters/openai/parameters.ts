/** Reads the parameters that chat completions and completions share. */

import { isRecord } from "../../shared/json.ts";
import { type Options, seedOf, topKOf } from "../replies.ts";
import { RequestError, unsupported } from "./errors.ts";
import { SAME_MEANING, WITHOUT_EFFECT } from "./names.ts";

export type Body = Record<string, unknown>;

/** As on OpenAI's servers. */
export const MAX_CHOICES = 128;
export const MAX_TOP_LOGPROBS = 20;

export interface Settings {
  options: Options;
  n: number;
  stream: boolean;
  includeUsage: boolean;
}

/** Null means the same as absent. */
export function withoutNulls(value: unknown, name: string): Body {
  if (!isRecord(value)) throw new RequestError(`${name} must be an object.`, name, "invalid_type");
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== null));
}

export function listOf(value: unknown, name: string): unknown[] {
  if (Array.isArray(value) && value.length > 0) return value;
  throw new RequestError(`${name} must be a list that is not empty.`, name, "invalid_type");
}

export function flag(value: unknown, name: string): boolean {
  if (value === undefined || typeof value === "boolean") return value ?? false;
  throw new RequestError(`${name} must be true or false.`, name, "invalid_type");
}

export function topLogprobsOf(value: unknown, name: string): number {
  return whole(value, name, 0, MAX_TOP_LOGPROBS);
}

function whole(value: unknown, name: string, min: number, max: number): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
  throw new RequestError(`${name} must be a whole number from ${min} to ${max}.`, name);
}

/** Refuses any parameter that is left over, so that none is ignored. The library checks the values. */
export function readSettings(body: Body): Settings {
  const { n = 1, stream, stream_options = {}, stop = [], seed, nextword = {}, ...rest } = body;
  const options: Body = {};
  for (const [name, value] of Object.entries(rest)) {
    if (Object.hasOwn(SAME_MEANING, name)) options[SAME_MEANING[name]] = value;
    else if (!WITHOUT_EFFECT.includes(name)) throw unsupported(name);
  }
  if ("topK" in options) options.topK = topKOf(options.topK);
  const stops = [stop].flat().filter((text) => text !== "");
  if (stops.length > 0) options.stop = stops;
  if (seed !== undefined) options.seed = seedOf(seed as number);
  return {
    options: { ...options, ...withoutNulls(nextword, "nextword") },
    n: whole(n, "n", 1, MAX_CHOICES),
    stream: flag(stream, "stream"),
    includeUsage: flag(withoutNulls(stream_options, "stream_options").include_usage, "include_usage"),
  };
}
