const SHORTEST_LOOP = 3;
const SURE_LOOP = 8;

/**
 * Marks the tokens that repeat what came just before them: a whole phrase said again at once, or
 * SURE_LOOP tokens of a longer one.
 */
export function findLoops(tokens: readonly { id: number }[]): boolean[] {
  const looping = tokens.map(() => false);
  for (let period = 1; period < tokens.length; period++) {
    const needed = Math.min(Math.max(period, SHORTEST_LOOP), SURE_LOOP);
    let matched = 0;
    for (let index = period; index < tokens.length; index++) {
      matched = tokens[index]?.id === tokens[index - period]?.id ? matched + 1 : 0;
      if (matched >= needed) looping.fill(true, index + 1 - needed, index + 1);
    }
  }
  return looping;
}

export function countLooping(tokens: readonly { id: number }[]): number {
  return findLoops(tokens).filter(Boolean).length;
}
