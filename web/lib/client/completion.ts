import { isRecord } from "../../shared/json.ts";
import type { Completing, Suggestion } from "../types.ts";
import { boolean, checkOptions, integer, listOf, number, type Schema, string } from "./checks.ts";
import type { Connection } from "./connection.ts";
import { checkSize } from "./limits.ts";
import * as schemas from "./schemas.ts";
import type { Backend } from "./session.ts";

const completing: Schema<Completing> = {
  ...schemas.limits,
  count: integer(1, 32),
  minProbability: number,
  context: schemas.text,
  suffix: string,
  corpus: listOf(string),
  code: boolean,
};

/** Only the start of a suffix matters, so the rest of a long document need not travel. */
const SUFFIX_LENGTH = 2048;
const MAX_CORPUS_LENGTH = 2 ** 23;
const CORPUS_SLOTS = 4;

/** A corpus that the worker has indexed. `texts` is what `array` held then. */
interface Indexed {
  slot: number;
  array: readonly string[];
  texts: readonly string[];
}

/** The last used is last. */
const indexedBy = new WeakMap<Connection, Indexed[]>();

export async function complete(
  { connection, vocabulary }: Backend,
  text: string,
  options?: Completing,
): Promise<Suggestion[]> {
  // To check and copy a corpus on every key would cost more than the suggestion.
  const others =
    isRecord(options) && Array.isArray(options.corpus) ? { ...options, corpus: undefined } : options;
  const { signal, context = "", suffix = "", ...rest } = checkOptions<Completing>(others, completing);
  schemas.text(text, "text");
  const slot = options?.corpus && slotOf(options.corpus, connection);
  const wire = { ...rest, context, suffix: suffix.slice(0, SUFFIX_LENGTH) };
  const suggestions = await connection.call("complete", { text, slot, options: wire }, [signal]);
  return suggestions.map(({ steps, ...figures }) => ({ ...vocabulary.scored(steps), ...figures }));
}

function slotOf(array: readonly string[], connection: Connection): number {
  const indexed = indexedBy.get(connection) ?? [];
  // A framework may make the same array anew for each render.
  const alike = ({ texts }: Indexed): boolean =>
    texts.length === array.length && texts.every((text, i) => text === array[i]);
  let entry = indexed.find((each) => each.array === array);
  if (!entry) completing.corpus(array, "corpus");
  entry ??= indexed.find(alike);
  if (!entry) {
    const length = array.reduce((sum, text) => sum + text.length, 0);
    checkSize("corpus", length, "characters", MAX_CORPUS_LENGTH, " Pass the latest texts.");
    entry = {
      slot: indexed.length < CORPUS_SLOTS ? indexed.length : indexed[0].slot,
      array,
      texts: [...array],
    };
    connection.tell("setCorpus", { slot: entry.slot, texts: entry.texts });
  }
  const { slot } = entry;
  indexedBy.set(connection, [...indexed.filter((each) => each.slot !== slot), { ...entry, array }]);
  return slot;
}
