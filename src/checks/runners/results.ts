import * as z from "zod";

export const testResultSchema = z.object({
  /** From the project's root. Empty where the runner does not tell. */
  file: z.string(),
  /** Suites first, joined by " > ". Empty for a result about a whole file, such as a failure to load it. */
  title: z.string(),
  /** An expected failure counts as skipped. */
  status: z.enum(["passed", "failed", "skipped"]),
  /** It is about a suite or a hook, and is reported only when that fails. */
  setup: z.boolean().optional(),
  /** What a failing test said. */
  output: z.string().optional(),
});
export type TestResult = z.infer<typeof testResultSchema>;

/** What one command told about its tests. */
export const testReportSchema = z.object({
  /** Empty if only the exit code is known. */
  runners: z.array(z.string()),
  tests: z.array(testResultSchema),
  /** A runner started, and was gone before it had reported all of its tests. */
  unfinished: z.boolean().optional(),
  /** Why the results cannot be relied on. */
  problem: z.string().optional(),
});
export type TestReport = z.infer<typeof testReportSchema>;

/** The same in every checkout. Two tests may share it. */
export function testName({ file, title }: Pick<TestResult, "file" | "title">): string {
  return [file, title].filter(Boolean).join(" > ");
}

export const MAX_RESULT_BYTES = 64 * 2 ** 20;

export class UnreadableResults extends Error {}

export function refuseOversized(bytes: number, what: string): void {
  if (bytes > MAX_RESULT_BYTES) throw new UnreadableResults(`${what} is larger than 64 MB.`);
}

/** Only a hook inside a runner can keep its failing tests from failing it. A report that we read cannot. */
export function canGoOn(runner: string): boolean {
  return runner !== "junit" && runner !== "tap";
}
