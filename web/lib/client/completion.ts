import type { Completing, Scored } from "../types.ts";
import { checkOptions, integer, number, type Schema } from "./checks.ts";
import * as schemas from "./schemas.ts";
import type { Backend } from "./session.ts";

const completing: Schema<Completing> = { ...schemas.limits, count: integer(1, 32), minProbability: number };

export async function complete(
  { connection, vocabulary }: Backend,
  text: string,
  options?: Completing,
): Promise<Scored[]> {
  const { signal, ...rest } = checkOptions(options, completing);
  schemas.text(text, "text");
  const suggestions = await connection.call("complete", { text, options: rest }, [signal]);
  return suggestions.map(({ steps, logprob }) => ({ ...vocabulary.scored(steps), logprob }));
}
