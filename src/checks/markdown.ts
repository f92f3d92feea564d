import type { ChangedFile } from "../git/patches.ts";
import { fenced, inert, inline } from "../platform/markdown.ts";
import { fill, type Language } from "../platform/templates.ts";
import { abridge, shorten } from "../platform/text.ts";
import type { CheckFailure } from "./failures.ts";
import type { Evidence } from "./results.ts";
import { evidenceView } from "./view.ts";

// GitHub takes 65,536 characters in a comment.
const MOST = { failures: 10, output: 2500, reason: 1500 };

/** For a comment on a pull request, or a job summary. */
export function checkMarkdown(outcome: CheckOutcome): string {
  const { status, reasons, failures, files, language } = outcome;
  return fill(`${language}/check.md`, {
    passed: status === "passed",
    reasons: reasons.map((reason) => inline(shorten(reason, MOST.reason))),
    evidence: evidenceView(outcome),
    fileCount: files.length,
    base: outcome.base?.slice(0, 12) ?? false,
    failures: failures.slice(0, MOST.failures).map(({ name, output }) => ({
      name: inline(name),
      output: fenced(inert(abridge(output, MOST.output))),
    })),
  }).trim();
}

/** The JSON of `check`. Keys may be added, but never taken away. */
export interface CheckOutcome extends Evidence {
  status: "passed" | "unresolved";
  /** Why it did not pass. */
  reasons: string[];
  /** The commits at its two ends. `head` is absent for the working tree. */
  base?: string;
  head?: string;
  files: ChangedFile[];
  failures: CheckFailure[];
  language: Language;
}
