import * as z from "zod";

// What checks come to. A run's journal stores these.

export const checkSchema = z.object({
  command: z.string(),
  exitCode: z.number(),
  output: z.string(),
  /** It never ran. The exit code and the output are those of the set-up. */
  setupFailed: z.boolean().optional(),
});

export const concernSchema = z.object({
  code: z.enum(["unverified", "no-change", "tests-changed", "flaky", "left-out", "secret"]),
  message: z.string(),
});

/** What code has found out about one tree. */
export const evidenceSchema = z.object({
  tree: z.string().optional(),
  checks: z.array(z.object({ command: z.string(), before: z.number().nullable(), after: z.number() })),
  proven: z.boolean().nullable(),
  /** Set when the change touches tests, and they could not be tried on the other tree. */
  untried: z.boolean().optional(),
  concerns: z.array(concernSchema),
  /** The protected files that the change touches. */
  protected: z.array(z.string()),
  /** Ignored files of the person's, without which the base fails and with which it passes. */
  needs: z.array(z.string()).optional(),
});

export type CheckResult = z.infer<typeof checkSchema>;
export type Concern = z.infer<typeof concernSchema>;
export type Evidence = z.infer<typeof evidenceSchema>;

export function allSucceed(results: readonly CheckResult[]): boolean {
  return results.every(({ exitCode }) => exitCode === 0);
}
