export async function collect<T>(stream: AsyncIterable<T>): Promise<T[]> {
  const items: T[] = [];
  for await (const item of stream) items.push(item);
  return items;
}

export function idsOf(tokens: readonly { id: number }[]): number[] {
  return tokens.map((token) => token.id);
}

/** A stream's steps as `generate` lists them: the last has no usage. */
export async function stepsOf<T extends { usage?: unknown }>(
  stream: AsyncIterable<T>,
): Promise<Omit<T, "usage">[]> {
  return (await collect(stream)).map(({ usage: _, ...step }) => step);
}
