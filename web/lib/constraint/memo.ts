interface Store<K, V> {
  get(key: K): V | undefined;
  set(key: K, value: V): unknown;
}

/** The value under `key`, which `make` supplies the first time. */
export function memo<K, V>(store: Store<K, V>, key: K, make: () => V): V {
  let value = store.get(key);
  if (value === undefined) {
    value = make();
    store.set(key, value);
  }
  return value;
}

export function lazy<V>(make: () => V): () => V {
  let value: V | undefined;
  return () => (value ??= make());
}
