// Each kind of finding has a sentence in concern.md, blocker.md or not-checked.md, and a code that scripts rely on.

import * as z from "zod";
import { unique } from "../platform/collections.ts";
import { fill, type Language } from "../platform/templates.ts";
import { formatList } from "../platform/text.ts";

const CONCERN_CODES = {
  noChecks: "unverified",
  noChecksKnown: "unverified",
  noTests: "unverified",
  baseUnreadable: "unverified",
  oldTestsUntried: "unverified",
  mayExitEarly: "unverified",
  staleClient: "unverified",
  lineEnds: "line-ends",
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
  weakTests: "weak-tests",
  onlyComments: "weak-tests",
  underTest: "weak-tests",
  swallows: "weak-tests",
  lax: "tests-changed",
  standIn: "rules-changed",
} as const;

const BLOCKER_CODES = {
  checkFailed: "check-failed",
  needsFiles: "check-failed",
  hookRefused: "check-failed",
  sandbox: "check-failed",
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
  reused: "reused-base",
  behind: "behind",
  withheld: "withheld",
  noMutants: "mutants",
  mutantsLeft: "mutants",
} as const;

export type ConcernKind = keyof typeof CONCERN_CODES;
type NotCheckedKind = keyof typeof NOT_CHECKED_CODES;
type Names = readonly string[];
export type BlockerKind = keyof typeof BLOCKER_CODES;

/** A concern about these tests, files or commands. With no names there is none. */
export function concernsAbout(language: Language, kind: ConcernKind, names: Names): Concern[] {
  return names.length > 0 ? [concern(language, kind, names)] : [];
}

export function concern(language: Language, kind: ConcernKind, names: Names = [], facts = {}): Concern {
  return { code: CONCERN_CODES[kind], message: sentence(`${language}/concern.md`, kind, names, facts) };
}

export function blockersAbout(language: Language, kind: BlockerKind, names: Names): Blocker[] {
  const message = names.length > 0 && sentence(`${language}/blocker.md`, kind, names);
  return message ? [{ code: BLOCKER_CODES[kind], message }] : [];
}

export function notChecked(language: Language, kind: NotCheckedKind, names?: Names, facts = {}): NotChecked {
  const message = sentence(`${language}/not-checked.md`, kind, names ?? [], facts);
  return { code: NOT_CHECKED_CODES[kind], message };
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

function sentence(file: string, kind: string, names: Names, facts: object = {}): string {
  return fill(file, { [kind]: true, names: formatList(unique(names)), count: names.length, ...facts }).trim();
}

const text = z.string();

export const concernSchema = z.object({
  code: z.enum(Object.values(CONCERN_CODES)),
  message: text,
  /** It never stops a pass by itself, although others with its code may. */
  isAdvisory: z.boolean().optional(),
});

/** A limit of the evidence. It is information, and holds no draft. */
export const notCheckedSchema = z.object({ code: z.enum(Object.values(NOT_CHECKED_CODES)), message: text });

/** A finding that forbids a pass. */
export const blockerSchema = z.object({
  code: z.enum(Object.values(BLOCKER_CODES)),
  message: text,
  /** Set if it is about a whole check, and no test. */
  command: text.optional(),
});

export const survivorSchema = z.object({ file: text, line: z.number(), was: text, became: text });

export function survivorText({ file, line, was, became }: z.infer<typeof survivorSchema>): string {
  return `${file}:${line}: ${was} → ${became}`;
}

export type Concern = z.infer<typeof concernSchema>;
export type NotChecked = z.infer<typeof notCheckedSchema>;
export type Blocker = z.infer<typeof blockerSchema>;
