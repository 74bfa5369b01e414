import { FUNCTION_KEY } from "../chat/protocol.ts";
import { invalid, NextwordError } from "../errors.ts";

const MAX_CHARACTERS = 2 ** 24;
const MAX_ITEMS = 2 ** 18;
const MAX_DEPTH = 64;

/**
 * A copy that a worker can take, also of a framework's proxies. Data past the limits is refused before it is copied.
 * Each function is added to `functions`, if that is given, and leaves its index in the copy.
 */
export function promptData<T>(value: T, name: string, functions?: unknown[]): T {
  const depths = new WeakMap<object, number>();
  let characters = 0;
  let items = 0;
  function check(this: object, key: string, item: unknown): unknown {
    const depth = depths.get(this) ?? 0;
    if (typeof item === "object" && item !== null) depths.set(item, depth + 1);
    characters += key.length + (typeof item === "string" ? item.length : 0);
    const excess =
      (characters > MAX_CHARACTERS && `${MAX_CHARACTERS} characters`) ||
      (++items > MAX_ITEMS && `${MAX_ITEMS} values`) ||
      (depth > MAX_DEPTH && `${MAX_DEPTH} levels of nesting`);
    if (excess) throw invalid(`${name} is over the limit of ${excess}.`);
    return functions && typeof item === "function" ? { [FUNCTION_KEY]: functions.push(item) - 1 } : item;
  }
  try {
    const json = JSON.stringify(value, check);
    return json && JSON.parse(json);
  } catch (cause) {
    if (cause instanceof NextwordError) throw cause;
    throw invalid(`${name} must be data that JSON can hold (${(cause as Error).message}).`, { cause });
  }
}
