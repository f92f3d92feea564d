import { distance } from "fastest-levenshtein";

const byDistance = (typed: string, known: readonly string[]): [name: string, edits: number][] =>
  known
    .map((name): [string, number] => [name, distance(typed, name.toLowerCase())])
    .sort((a, b) => a[1] - b[1]);
const letters = (word: string): string => [...word].sort().join("");

/** The known name of which this is a slip. Stricter than `suggest`, for words that may be right elsewhere. */
export function findTypo(word: string, known: readonly string[]): string | undefined {
  const typed = word.toLowerCase().slice(0, 100);
  const isSlip = (name: string, edits: number): boolean =>
    edits <= typed.length / 4 || (edits === 2 && letters(name) === letters(typed));
  return byDistance(typed, known).find(([name, edits]) => isSlip(name, edits))?.[0];
}

/** The fix for an unknown name: the nearest known one, or else the list. */
export function suggest(word: string, known: readonly string[]): string {
  const typed = word.toLowerCase().slice(0, 100);
  const isNear = (name: string, edits: number): boolean =>
    edits <= Math.max(2, name.length / 3) || name.startsWith(typed);
  const nearest = byDistance(typed, known).find(([name, edits]) => isNear(name, edits));
  if (nearest) return `Did you mean "${nearest[0]}"?`;
  return known.length > 0 ? `Choose from: ${known.join(", ")}.` : "There is none to choose from.";
}

/** The word as the list spells it, if only its case differs and only one entry fits. Otherwise the word itself. */
export function asListed(word: string, list: readonly string[]): string {
  const [match, rival] = list.filter((each) => each.toLowerCase() === word.toLowerCase());
  return match !== undefined && rival === undefined ? match : word;
}

/** The value under this name, in whatever case the person has written it. */
export function valueFor<Value>(record: Record<string, Value>, name: string): Value | undefined {
  return new Map(Object.entries(record)).get(asListed(name, Object.keys(record)));
}
