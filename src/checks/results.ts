// What checks come to. A run's journal stores these.

import * as z from "zod";
import { CANNOT_START } from "../platform/execute.ts";
import { blockerSchema, concernSchema, notCheckedSchema, survivorSchema } from "./findings.ts";
import { coverageSchema, testReportSchema } from "./runners/results.ts";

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
