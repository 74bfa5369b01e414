export async function collect<T>(stream: AsyncIterable<T>): Promise<T[]> {
  const items: T[] = [];
  for await (const item of stream) items.push(item);
  return items;
}

export function idsOf(tokens: readonly { id: number }[]): number[] {
  return tokens.map((token) => token.id);
}
