export {
  chunk,
  difference as without,
  intersection,
  uniq as unique,
  uniqBy as uniqueBy,
} from "es-toolkit/array";
export { memoize, once } from "es-toolkit/function";
export { mean, sum } from "es-toolkit/math";
export { mapValues, pick } from "es-toolkit/object";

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

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key))?.push(item);
  }
  return groups;
}
