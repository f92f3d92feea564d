import { stripVTControlCharacters } from "node:util";
import { distance } from "fastest-levenshtein";

/** The text without a BOM and with LF line ends, whatever editor saved it. */
export function normalize(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

export function lineEndOf(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** Normalised `text`, saved the way `original` was. */
export function savedLike(original: string, text: string): string {
  return (original.startsWith("\uFEFF") ? "\uFEFF" : "") + text.replaceAll("\n", lineEndOf(original));
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Text that can neither drive a terminal nor reorder what stands around it. */
export function plain(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, "");
}

/** For a command that a person is to approve: hidden characters are shown, not dropped. */
export function spelledOut(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

export function oneLine(text: string): string {
  return plain(text).replace(/\s+/g, " ").trim();
}

export function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Compares dotted version numbers. A pre-release counts as its release. */
export function isOlder(version: string, than: string): boolean {
  const padded = (dotted: string): string =>
    dotted.replace(/-.*/, "").replace(/\d+/g, (part) => part.padStart(9, "0"));
  return padded(version) < padded(than);
}

/** The fix for an unknown name: the nearest known one, or else the list. */
export function suggest(word: string, known: readonly string[]): string {
  const typed = word.toLowerCase().slice(0, 100);
  const [nearest] = known
    .map((name) => ({ name, edits: distance(typed, name.toLowerCase()) }))
    .filter(({ name, edits }) => edits <= Math.max(2, name.length / 3) || name.startsWith(typed))
    .sort((a, b) => a.edits - b.edits);
  if (nearest) return `Did you mean "${nearest.name}"?`;
  return known.length > 0 ? `Choose from: ${known.join(", ")}.` : "There is none to choose from.";
}

/** A name for a file or a branch, in which letters of every script survive. */
export function slug(text: string): string {
  const words =
    text
      .slice(0, 400)
      .normalize("NFC")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...words.join("-")].slice(0, 40).join("").replace(/-$/, "");
}

/** The start and the end of a long text, since output tends to open with its command and close with its error. */
export function abridge(text: string, most: number): string {
  if (text.length <= most) return text;
  const tail = text.slice(text.length - Math.floor(most / 2)).replace(/^\p{Surrogate}/u, "");
  return `${shorten(text, Math.ceil(most / 2))}\n…${tail}`;
}

/** `850ms`, `12s`, `3m 05s`, `1h 02m`. */
export function clock(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const pair = (amount: number, large: string, small: string): string =>
    `${Math.floor(amount / 60)}${large} ${String(amount % 60).padStart(2, "0")}${small}`;
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (seconds < 60) return `${seconds}s`;
  return seconds < 3600 ? pair(seconds, "m", "s") : pair(Math.round(seconds / 60), "h", "m");
}

/** The first few names, and how many more there are. */
export function someOf(names: readonly string[], most = 5): string {
  const shown = names.slice(0, most).map(oneLine).join(", ");
  return names.length > most ? `${shown}, … +${names.length - most}` : shown;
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
