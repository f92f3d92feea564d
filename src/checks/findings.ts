import { fill, type Language } from "../platform/templates.ts";
import { someOf } from "../platform/text.ts";
import type { Blocker, Concern, NotChecked } from "./results.ts";

// Each kind of finding has a sentence in concern.md, blocker.md or not-checked.md, and a code that scripts rely on.

const CONCERN_CODES = {
  noChecks: "unverified",
  noChecksKnown: "unverified",
  noTests: "unverified",
  baseUnreadable: "unverified",
  oldTestsUntried: "unverified",
  mayExitEarly: "unverified",
  noChange: "no-change",
  sameAsBase: "no-change",
  weakened: "tests-changed",
  removed: "tests-changed",
  redefined: "rules-changed",
  rules: "rules-changed",
  suppressed: "rules-changed",
  notLoaded: "untested",
  notRun: "untested",
  stillFailing: "still-failing",
  flaky: "flaky",
  nested: "left-out",
  unreadable: "left-out",
  ignored: "left-out",
  secretValue: "secret",
  secretUnignored: "secret",
  undeclared: "undeclared",
} as const;

const BLOCKER_CODES = {
  checkFailed: "check-failed",
  broken: "broken",
  unreadable: "unreadable",
  unfinished: "silenced",
  exitsEarly: "silenced",
  silenced: "silenced",
  masked: "silenced",
  redRemoved: "red-removed",
  checkWeakened: "check-weakened",
  checkStillFails: "old-failures",
  oldFailures: "old-failures",
  laterStepsUnknown: "old-failures",
  conflict: "conflict",
} as const;

const NOT_CHECKED_CODES = {
  skipped: "skipped",
  noNames: "no-names",
  unhooked: "no-names",
  scripts: "scripts",
  reusedBase: "reused-base",
  behind: "behind",
  withheld: "withheld",
} as const;

export type ConcernKind = keyof typeof CONCERN_CODES;
export type BlockerKind = keyof typeof BLOCKER_CODES;

/** A concern about these tests, files or commands. With no names there is none. */
export function concernsAbout(language: Language, kind: ConcernKind, names: readonly string[]): Concern[] {
  return names.length > 0 ? [concern(language, kind, names)] : [];
}

export function concern(language: Language, kind: ConcernKind, names: readonly string[] = []): Concern {
  return { code: CONCERN_CODES[kind], message: sentence(`${language}/concern.md`, kind, names) };
}

export function blockersAbout(language: Language, kind: BlockerKind, names: readonly string[]): Blocker[] {
  return names.length > 0
    ? [{ code: BLOCKER_CODES[kind], message: sentence(`${language}/blocker.md`, kind, names) }]
    : [];
}

export function notChecked(
  language: Language,
  kind: keyof typeof NOT_CHECKED_CODES,
  names: readonly string[] = [],
  facts: object = {},
): NotChecked {
  return {
    code: NOT_CHECKED_CODES[kind],
    message: sentence(`${language}/not-checked.md`, kind, names, facts),
  };
}

/** The flag with which a person can accept a blocker. */
const ACCEPTED_BY: Partial<Record<Blocker["code"], "--allow-failing" | "--allow-test-changes">> = {
  "old-failures": "--allow-failing",
  "red-removed": "--allow-test-changes",
  "check-weakened": "--allow-test-changes",
};

/** The flags that would lift all of these blockers. None if one of them cannot be lifted. */
export function flagsToAccept(blockers: readonly Blocker[]): string[] {
  const flags = blockers.map(({ code }) => ACCEPTED_BY[code]);
  return flags.every((flag) => flag !== undefined) ? [...new Set(flags)] : [];
}

function sentence(file: string, kind: string, names: readonly string[], facts: object = {}): string {
  return fill(file, {
    [kind]: true,
    names: someOf([...new Set(names)]),
    count: names.length,
    ...facts,
  }).trim();
}
