import { jsoncTree } from "../platform/jsonc.ts";
import { INSTRUCTIONS_FILE } from "../platform/places.ts";
import { normalize } from "../platform/text.ts";
import type { Changeset } from "./changeset.ts";
import { commentsIn, removeProperty, valueAt } from "./jsonc-edit.ts";
import type { Lock } from "./lock.ts";
import { blankFor, splitId } from "./slots.ts";

// To hold a piece we may have to make a file, or a key in the user's JSON. Once empty, it looks just like
// one that the user had left empty, so the lock says which are ours.

/** Notes the file or the keys that a write has made. */
export function noteCreated(lock: Lock, path: string, before: string | undefined, after: string): void {
  const had = keysOf(path, before ?? blankFor(path));
  const keys = keysOf(path, after).filter((key) => !had.includes(key));
  const made = [...(before === undefined ? [path] : []), ...keys.map((key) => `${path}#${key}`)];
  lock.created = [...new Set([...lock.created, ...made])];
}

/** Takes away what we made and nothing fills any more. What holds the user's text stays, and stays noted. */
export function clearEmptied(changeset: Changeset, lock: Lock, inUse: readonly string[]): void {
  // In this order a key comes before its file.
  lock.created = lock.created
    .toSorted()
    .reverse()
    .filter((id) => {
      const { path, part } = splitId(id);
      if (inUse.includes(path)) return true;
      const text = changeset.read(path);
      if (text === undefined) return false;
      const cleared = part === undefined ? withoutBlank(path, text) : withoutEmptyKey(path, text, part);
      if (cleared !== text) changeset.write(path, cleared);
      return cleared === text;
    });
}

function withoutBlank(path: string, text: string): string | undefined {
  return normalize(text) === blankFor(path) ? undefined : text;
}

function withoutEmptyKey(path: string, text: string, key: string): string {
  const value = valueAt(jsoncTree(path, text), key);
  const isEmpty = value?.children?.length === 0 && commentsIn(text, value).length === 0;
  return isEmpty ? removeProperty(text, value) : text;
}

function keysOf(path: string, text: string): string[] {
  if (path === INSTRUCTIONS_FILE) return [];
  return (jsoncTree(path, text).children ?? []).map(({ children }) => String(children?.[0]?.value));
}
