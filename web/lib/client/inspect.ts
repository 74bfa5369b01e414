import { builds } from "../assets.ts";
import { invalid } from "../errors.ts";
import type { Inspecting, Sampling, Trace } from "../types.ts";
import { checkOptions, integer, listOf, number, rule } from "./checks.ts";
import { Connection } from "./connection.ts";
import { randomSeed } from "./defaults.ts";
import { checkSize } from "./limits.ts";
import * as schemas from "./schemas.ts";

const MAX_LOGITS = 2 ** 22;
const MAX_COMPARED_TOKENS = 2 ** 30;

/** Started on first use and kept, since it is small and sliders call it many times a second. */
let connection: Connection | undefined;

/**
 * Runs the sampler on up to 2^22 logits, with no model. Its penalties count all of the ids in `history`,
 * whose length times `noRepeatNgramSize` may be 2^30.
 */
export async function inspect(
  logits: ArrayLike<number>,
  options?: Sampling & Inspecting & { history?: readonly number[] },
): Promise<Trace<{ id: number }>> {
  const schema = { ...schemas.inspecting, history: listOf(schemas.tokenId) };
  const { history = [], ...rest } = checkOptions(options, schema);
  if (rest.dry?.breakers?.length) throw invalid("dry.breakers needs a model, to spell the history.");
  const seeded = { seed: randomSeed(), ...rest };
  const args = { core: { builds: builds(), threads: 1 }, logits: toFloats(logits), history, options: seeded };
  schemas.checkTraceSize(seeded, logits.length);
  // At worst, each place in the history is compared over the whole length of an n-gram.
  const compared = history.length * Math.min(seeded.noRepeatNgramSize ?? 0, history.length);
  checkSize("history times noRepeatNgramSize", compared, "tokens", MAX_COMPARED_TOKENS);
  if (!connection || connection.closed) connection = new Connection();
  return { ...(await connection.call("inspectLogits", args)), seed: seeded.seed };
}

function toFloats(logits: ArrayLike<number>): Float32Array {
  rule("a list of numbers", (v) => typeof v === "object" && v !== null && "length" in v)(logits, "logits");
  integer(1, MAX_LOGITS)(logits.length, "logits.length");
  return Float32Array.from(logits, (logit, id) => {
    if (Number.isFinite(Math.fround(logit)) && typeof logit === "number") return logit;
    number(logit, `logits[${id}]`);
    if (logit > 0) throw invalid(`logits[${id}] is ${logit}, which is too large for float32.`);
    return logit;
  });
}
