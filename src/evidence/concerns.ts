import { fill, type Language } from "../platform/templates.ts";
import { someOf } from "../platform/text.ts";
import type { Concern } from "./results.ts";

const CODES = {
  noChecks: "unverified",
  oldTestsUntried: "unverified",
  noChange: "no-change",
  weakened: "tests-changed",
  redefined: "tests-changed",
  flaky: "flaky",
  nested: "left-out",
  unreadable: "left-out",
  ignored: "left-out",
  secretValue: "secret",
  secretUnignored: "secret",
} as const;

export type ConcernKind = keyof typeof CODES;

/** A concern about these files or commands. With no names there is none. */
export function concernsAbout(language: Language, kind: ConcernKind, names: readonly string[]): Concern[] {
  return names.length > 0 ? [concern(language, kind, names)] : [];
}

export function concern(language: Language, kind: ConcernKind, names: readonly string[] = []): Concern {
  return {
    code: CODES[kind],
    message: fill(`${language}/concern.md`, { [kind]: true, names: someOf(names) }).trim(),
  };
}
