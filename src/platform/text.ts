import crypto from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import prettyMs from "pretty-ms";
import semverCoerce from "semver/functions/coerce.js";
import semverLt from "semver/functions/lt.js";
import { orUndefined } from "./errors.ts";

/** The text without a BOM and with LF line ends, whatever editor saved it. */
export function normalize(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

export function detectEol(text: string): string {
  return /\r?\n/.exec(text)?.[0] ?? "\n";
}

/** Normalised `text`, saved the way `original` was. */
export function savedLike(original: string, text: string): string {
  return (original.startsWith("\uFEFF") ? "\uFEFF" : "") + text.replaceAll("\n", detectEol(original));
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Text that can neither drive a terminal nor reorder what stands around it. */
export function stripControls(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, "");
}

/** For a command that a person is to approve: hidden characters are shown, not dropped. */
export function showControls(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}

export function oneLine(text: string): string {
  return stripControls(text).replace(/\s+/g, " ").trim();
}

export function shorten(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

export function count(amount: number, noun: string): string {
  return `${figure(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** A pre-release counts as its release. */
export function isOlder(version: string, than: string): boolean {
  return semverLt(semverCoerce(version) ?? "0.0.0", semverCoerce(than) ?? "0.0.0");
}

/** The parts that are not empty, with `separator` between them. */
export function joinParts(parts: readonly unknown[], separator = "\n"): string {
  return parts.filter(Boolean).join(separator);
}

export function parseJson(text: string): unknown {
  return orUndefined(() => JSON.parse(text));
}

/** A name for a file or a branch, in which letters of every script survive. */
export function slug(text: string): string {
  const normal = text.slice(0, 400).normalize("NFC").toLowerCase();
  const words = normal.match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...words.join("-")].slice(0, 40).join("").replace(/-$/, "");
}

/** The start and the end of a long text, since output tends to open with its command and close with its error. */
export function abridge(text: string, most: number): string {
  if (text.length <= most) return text;
  const tail = text.slice(text.length - Math.floor(most / 2)).replace(/^\p{Surrogate}/u, "");
  return `${shorten(text, Math.ceil(most / 2))}\n…${tail}`;
}

/** `850ms`, `12s`, `3m 5s`, `1h 2m`. */
export function formatDuration(ms: number): string {
  return prettyMs(ms < 1000 ? ms : Math.round(ms / 1000) * 1000, { unitCount: 2, hideYearAndDays: true });
}

/** The first few names, and how many more there are. */
export function formatList(names: readonly string[], most = 5): string {
  const shown = names.slice(0, most).map(oneLine).join(", ");
  return names.length > most ? `${shown}, … +${names.length - most}` : shown;
}

/** SHA-256 in hex, of a text or of plain data. */
export function hash(value: unknown): string {
  return crypto.hash("sha256", typeof value === "string" ? value : JSON.stringify(value));
}

export function splice(text: string, from: number, to: number, insert: string): string {
  return text.slice(0, from) + insert + text.slice(to);
}

export function figure(number: number): string {
  return number.toLocaleString("en");
}

/** Text that cannot close the tag that marks it. */
export function asText(text: string): string {
  return text.replace(/<(?=\s*\/?\s*(?:material|request|task|reply|facts|instruction)\b)/gi, "&lt;");
}
