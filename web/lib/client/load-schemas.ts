/** The options of the calls that fetch a model. */
import type { FetchOptions, LoadOptions } from "../types.ts";
import { callback, integer, oneOf, rule, type Schema, string } from "./checks.ts";
import { abortable } from "./schemas.ts";

export const fetching: Schema<FetchOptions> = {
  ...abortable,
  cache: oneOf(true, false, "refresh"),
  hubUrl: string,
  hubToken: string,
  onProgress: callback,
};

export const loading: Schema<LoadOptions> = {
  ...fetching,
  threads: integer(1, 64),
  contextLength: integer(1),
  kvCapacity: integer(1),
  quantize: oneOf("q4_0", "q5_0", "q8_0"),
  precision: oneOf("fast", "f32"),
  simd: oneOf("plain", "relaxed"),
  draft: rule("a model source", (v) => typeof v === "string" || (typeof v === "object" && v !== null)),
};
