export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** The items that are there, for a list that is written as `[test && item, …]`. */
export function compact<Item>(items: readonly (Item | false | undefined | null | "" | 0)[]): Item[] {
  return items.filter((item): item is Item => Boolean(item));
}

export function toArray<Item>(value: Item | Item[] | undefined): Item[] {
  return value === undefined ? [] : Array.isArray(value) ? value : [value];
}

/** Sets the key, and makes it the map's last. */
export function setLast<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
}

/** Of the items with one key, the first stays. */
export function uniqueBy<Item>(items: readonly Item[], key: (item: Item) => unknown): Item[] {
  const seen = new Set();
  return items.filter((item) => !seen.has(key(item)) && seen.add(key(item)));
}

export function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}

/** `compute` is called once for each key. */
export function memoize<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key) as Value;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key))?.push(item);
  }
  return groups;
}

export function without<Item>(items: Iterable<Item>, unwanted: Iterable<Item>): Item[] {
  const dropped = new Set(unwanted);
  return [...items].filter((item) => !dropped.has(item));
}

export function pick<From, Key extends keyof From>(from: From, ...keys: Key[]): Pick<From, Key> {
  return Object.fromEntries(keys.map((key) => [key, from[key]])) as Pick<From, Key>;
}
