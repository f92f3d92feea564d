// What checks come to. A run's journal stores these.

import * as z from "zod";
import { unique } from "../platform/collections.ts";
import { CANNOT_START } from "../platform/execute.ts";
import { fill, type Language } from "../platform/templates.ts";
import { formatList } from "../platform/text.ts";
import { coverageSchema } from "./runners/coverage.ts";
import { testReportSchema } from "./runners/results.ts";

// Each kind of finding has a sentence in concern.md, blocker.md or not-checked.md, and a code that scripts rely on.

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

export const checkSchema = z.object({
  command: z.string(),
  exitCode: z.number(),
  output: z.string(),
  /** It never ran. The exit code and the output are those of the set-up. */
  setupFailed: z.boolean().optional(),
  /** The bound that it hit. */
  stoppedBy: z.enum(["time", "memory"]).optional(),
  elapsedMs: z.number().optional(),
  peakBytes: z.number().optional(),
  report: testReportSchema.optional(),
  coverage: coverageSchema.optional(),
  /** It ran without our hooks, because it fails or hangs only with them. */
  isUnhooked: z.boolean().optional(),
  /** It runs no test, and no other check needs it: a linter, a type checker or a last build. */
  isStatic: z.boolean().optional(),
  /** Its linters were left out. Of a static check nothing has then run. */
  isPartial: z.boolean().optional(),
  /** Its exit code in a run where failing tests did not stop it. 0 means that nothing but those tests fails. */
  laterExitCode: z.number().optional(),
});

export const concernSchema = z.object({
  code: z.enum(Object.values(CONCERN_CODES)),
  message: z.string(),
  /** It never stops a pass by itself, although others with its code may. */
  isAdvisory: z.boolean().optional(),
});

/** A limit of the evidence. It is information, and holds no draft. */
const notCheckedSchema = z.object({ code: z.enum(Object.values(NOT_CHECKED_CODES)), message: z.string() });

/** A finding that forbids a pass. */
export const blockerSchema = z.object({
  code: z.enum(Object.values(BLOCKER_CODES)),
  message: z.string(),
  /** Set if it is about a whole check, and no test. */
  command: z.string().optional(),
});

const names = z.array(z.string()).default([]);

export const testFindingsSchema = z.object({
  ran: z.number().default(0),
  fixed: names,
  broken: names,
  stillFailing: names,
  lost: names,
  flaky: names,
  /** They are skipped now, and did not run before either. */
  skipped: names,
  /** They pass as the change has edited them, and fail as they were. */
  changed: names,
});

const survivorSchema = z.object({ file: z.string(), line: z.number(), was: z.string(), became: z.string() });

export function survivorText({ file, line, was, became }: z.infer<typeof survivorSchema>): string {
  return `${file}:${line}: ${was} → ${became}`;
}

/** What code has found out about one tree. */
export const evidenceSchema = z.object({
  tree: z.string().optional(),
  checks: z.array(z.object({ command: z.string(), before: z.number().nullable(), after: z.number() })),
  tests: testFindingsSchema.prefault({}),
  /** The checks whose runner gave no names. */
  exitCodeOnly: names,
  proven: z.boolean().nullable(),
  mutants: z.object({ tried: z.number(), caught: z.number(), survived: z.array(survivorSchema) }).optional(),
  /** Set when the change touches tests, and they could not be tried on the other tree. */
  untried: z.boolean().optional(),
  blockers: z.array(blockerSchema).default([]),
  concerns: z.array(concernSchema),
  notChecked: z.array(notCheckedSchema).default([]),
  /** The protected files that the change touches. */
  protected: names,
  /** Ignored files of the person's, without which the base fails and with which it passes. */
  needs: z.array(z.string()).optional(),
});

export type CheckResult = z.infer<typeof checkSchema>;
export type Concern = z.infer<typeof concernSchema>;
export type NotChecked = z.infer<typeof notCheckedSchema>;
export type Blocker = z.infer<typeof blockerSchema>;
export type Evidence = z.infer<typeof evidenceSchema>;

export function noEvidence(): Evidence {
  return evidenceSchema.parse({ checks: [], proven: null, concerns: [], protected: [] });
}

export function allSucceed(results: readonly CheckResult[]): boolean {
  return results.every(({ exitCode }) => exitCode === 0);
}

export function hasNames({ report }: CheckResult): boolean {
  return Boolean(report?.runners.length);
}

export function hasFailedTest({ report }: CheckResult): boolean {
  return report?.tests.some(({ status }) => status === "failed") ?? false;
}

/** It failed, and not just because a test did: a build or a linter may have, or it hit a bound. */
export function failsUnexplained(result: CheckResult): boolean {
  const { exitCode, stoppedBy, laterExitCode } = result;
  return exitCode !== 0 && (!hasFailedTest(result) || stoppedBy !== undefined || Boolean(laterExitCode));
}

/** Its failure says nothing about the code. */
export function couldNotRun({ exitCode, setupFailed, report }: CheckResult): boolean {
  return Boolean(setupFailed || exitCode === CANNOT_START || report?.problem);
}

export function commandsWhere(results: CheckResult[], holds: (result: CheckResult) => unknown): string[] {
  return results.filter(holds).map(({ command }) => command);
}
