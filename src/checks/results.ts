import * as z from "zod";
import { CANNOT_START } from "../platform/execute.ts";
import { coverageSchema } from "./runners/coverage/coverage.ts";
import { testReportSchema } from "./runners/results.ts";

// What checks come to. A run's journal stores these.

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
  /** Its exit code in a run where failing tests did not stop it. 0 means that nothing but those tests fails. */
  laterExitCode: z.number().optional(),
});

export const concernSchema = z.object({
  code: z.enum([
    "unverified",
    "no-change",
    "tests-changed",
    "flaky",
    "left-out",
    "secret",
    "still-failing",
    "untested",
    "rules-changed",
    "undeclared",
  ]),
  message: z.string(),
  /** It never stops a pass by itself, although others with its code may. */
  isAdvisory: z.boolean().optional(),
});

/** A limit of the evidence. It is information, and holds no draft. */
const notCheckedSchema = z.object({
  code: z.enum(["skipped", "no-names", "scripts", "reused-base", "behind", "withheld"]),
  message: z.string(),
});

/** A finding that forbids a pass. */
export const blockerSchema = z.object({
  code: z.enum([
    "check-failed",
    "broken",
    "unreadable",
    "silenced",
    "red-removed",
    "check-weakened",
    "old-failures",
    "conflict",
  ]),
  message: z.string(),
  /** Set if it is about a whole check, and no test. */
  command: z.string().optional(),
});

const names = z.array(z.string());

export const testFindingsSchema = z.object({
  ran: z.number(),
  fixed: names,
  broken: names,
  stillFailing: names,
  lost: names,
  flaky: names,
  /** They are skipped now, and did not run before either. */
  skipped: names.default([]),
  /** They pass as the change has edited them, and fail as they were. */
  changed: names.default([]),
});

/** What code has found out about one tree. */
export const evidenceSchema = z.object({
  tree: z.string().optional(),
  checks: z.array(z.object({ command: z.string(), before: z.number().nullable(), after: z.number() })),
  tests: testFindingsSchema.prefault({
    ran: 0,
    fixed: [],
    broken: [],
    stillFailing: [],
    lost: [],
    flaky: [],
  }),
  /** The checks whose runner gave no names. */
  exitCodeOnly: names.default([]),
  proven: z.boolean().nullable(),
  /** Set when the change touches tests, and they could not be tried on the other tree. */
  untried: z.boolean().optional(),
  blockers: z.array(blockerSchema).default([]),
  concerns: z.array(concernSchema),
  notChecked: z.array(notCheckedSchema).default([]),
  /** The protected files that the change touches. */
  protected: names,
  /** Ignored files of the person's, without which the base fails and with which it passes. */
  needs: names.optional(),
});

export type CheckResult = z.infer<typeof checkSchema>;
export type Concern = z.infer<typeof concernSchema>;
export type NotChecked = z.infer<typeof notCheckedSchema>;
export type Blocker = z.infer<typeof blockerSchema>;
export type TestFindings = z.infer<typeof testFindingsSchema>;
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
